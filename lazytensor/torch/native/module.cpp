// What Python calls to put the native recorder in place. The headers are compiled as one unit.

#include <pybind11/stl.h>

#include "autocast.h"
#include "callers.h"
#include "device.h"
#include "python.h"
#include "trace.h"

namespace lazytensor {
namespace {

// PyTorch warns when a kernel is registered over another, which here is the intent.
struct Silence final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

template <class Register>
void quietly(c10::DispatchKey key, const Register& add) {
  Silence silence;
  c10::WarningUtils::WarningHandlerGuard guard(&silence);
  // Kernels stay registered for as long as their library lives.
  add(*new torch::Library(torch::Library::IMPL, "aten", key, __FILE__, __LINE__));
}

template <class Kernel, class Argument>
void put_in_front(const std::string& name, c10::DispatchKey key, const Argument& argument) {
  size_t dot = std::min(name.find('.'), name.size());
  std::string base = "aten::" + name.substr(0, dot), suffix = name.substr(dot).erase(0, 1);
  auto op = c10::Dispatcher::singleton().findSchemaOrThrow(base.c_str(), suffix.c_str());
  quietly(key, [&](torch::Library& library) {
    auto kernel = std::make_unique<Kernel>(op, argument);
    library.impl(name.c_str(), torch::CppFunction::makeFromBoxedFunctor(std::move(kernel)));
  });
}

}  // namespace

PYBIND11_MODULE(recorder, module) {
  package = new Package;
  module.def("register_hooks", [] { at::RegisterPrivateUse1HooksInterface(new Hooks); });
  module.def("register_guard", [] { c10::impl::DeviceGuardImplRegistrar(kDeviceType, new Guard); });
  module.def("register_views", [] { quietly(c10::DispatchKey::PrivateUse1, register_views); });
  module.def("register_memo", [](const std::string& name, py::object watch, bool is_product) {
    put_in_front<MemoKernel>(name, c10::DispatchKey::PrivateUse1, *new Memo(watch, is_product));
  });
  module.def("register_casts", [](const std::string& name, py::object casts) {
    put_in_front<CastingKernel>(name, c10::DispatchKey::AutocastPrivateUse1, casts);
  });
  module.def("with_memo", [](py::object function, py::object watch, bool is_product) {
    return py::cpp_function(MemoFunction(function, *new Memo(watch, is_product)));
  });
  module.def("holding", [](py::handle storage, const at::Tensor& like) {
    return holding(storage, Geometry(like));
  });
  module.def("described", described);
  module.def("successors_of", successors_of);
  module.def("matcher", [](py::handle pattern) {
    return py::cpp_function(
        [own = Pattern(pattern)](const py::list& nodes, const py::dict& successors) {
          return own.match(nodes, successors);
        });
  });
  module.def("hits_and_misses", [] { return std::pair(Memo::hits, Memo::misses); });
}

}  // namespace lazytensor
