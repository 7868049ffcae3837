// The two ways into the memo: from PyTorch's dispatcher, and from a function of ours.
#pragma once

#include <ATen/TracerMode.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include "memo.h"

namespace lazytensor {

// Stands in front of the Python kernel of one overload.
class MemoKernel final : public c10::OperatorKernel {
 public:
  MemoKernel(const c10::OperatorHandle& op, const Memo& memo)
      : kernel_(op.getComputedKernelForDispatchKey(c10::DispatchKey::PrivateUse1)), memo_(memo) {
    for (const c10::Argument& each : op.schema().arguments()) {
      c10::TypePtr type = each.type();
      while (type->containedTypes().size() == 1) type = type->containedType(0);
      bool is_number = type->kind() == c10::TypeKind::NumberType;
      auto usual = each.default_value();
      parameters_.push_back({is_number, usual && usual->isScalar() ? *usual : c10::IValue()});
    }
  }

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack) {
    HoldingGil gil;
    Call call = memo_.begin();
    auto arguments = torch::jit::last(*stack, parameters_.size());
    // `torch.jit.trace` must see the ops that a kernel calls.
    bool is_keyed = !at::tracer::impl::is_dispatch_enabled();
    for (size_t i = 0; is_keyed && i < arguments.size(); ++i) {
      const auto& [is_number, usual] = parameters_[i];
      bool is_usual = !usual.isNone() && arguments[i].isScalar() && usual == arguments[i];
      is_keyed = is_usual ? call.add_default() : call.add(arguments[i], is_number);
    }
    if (!is_keyed) {
      call.nodes.clear();
      return kernel_.callBoxed(op, keys, stack);
    }
    Results results = memo_.results(call, [&] {
      c10::Stack own(arguments.begin(), arguments.end());
      kernel_.callBoxed(op, keys, &own);
      return Results(own.begin(), own.end());
    });
    torch::jit::drop(*stack, parameters_.size());
    for (c10::IValue& result : results) stack->push_back(std::move(result));
  }

 private:
  struct Parameter {
    bool is_number;
    c10::IValue usual;
  };
  c10::SafeKernelFunction kernel_;
  const Memo& memo_;
  std::vector<Parameter> parameters_;
};

// Stands in front of a function that takes and returns tensors, lists of them and plain values.
class MemoFunction {
 public:
  MemoFunction(py::object function, const Memo& memo)
      : function_(std::move(function)), memo_(memo) {}

  py::tuple operator()(const py::args& arguments) const {
    Call call = memo_.begin();
    auto given = items(arguments);
    if (!std::all_of(given.begin(), given.end(), [&](PyObject* x) { return add(call, x); })) {
      call.nodes.clear();
      return py::tuple(function_(*arguments));
    }
    Results results = memo_.results(call, [&] {
      Results found;
      for (py::handle each : py::tuple(function_(*arguments)))
        found.push_back(value_of(each).value());
      return found;
    });
    py::tuple found(results.size());
    for (size_t i = 0; i < results.size(); ++i) found[i] = object_of(results[i]);
    return found;
  }

 private:
  static bool add(Call& call, py::handle argument) {
    if (PyList_Check(argument.ptr()) || PyTuple_Check(argument.ptr())) {
      auto list = items(argument);
      call.add_list(list.size());
      return std::all_of(list.begin(), list.end(), [&](PyObject* x) { return add(call, x); });
    }
    auto value = value_of(argument);
    return value && call.add(*value, /*may_be_number=*/false);
  }

  static std::optional<c10::IValue> value_of(py::handle value) {
    if (value.is_none()) return c10::IValue();
    if (PyBool_Check(value.ptr())) return value.ptr() == Py_True;
    if (PyLong_CheckExact(value.ptr())) return value.cast<int64_t>();
    if (PyFloat_CheckExact(value.ptr())) return value.cast<double>();
    py::detail::make_caster<at::Tensor> tensor;
    if (tensor.load(value, /*convert=*/false)) return static_cast<at::Tensor&>(tensor);
    return {};
  }

  static py::object object_of(const c10::IValue& value) {
    if (value.isTensor()) return py::cast(value.toTensor());
    if (value.isBool()) return py::cast(value.toBool());
    return value.isInt() ? py::cast(value.toInt()) : py::none();
  }

  py::object function_;
  const Memo& memo_;
};

}  // namespace lazytensor
