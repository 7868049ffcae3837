// The arguments of a call as the key of the memo.
#pragma once

#include <ATen/Context.h>
#include <ATen/core/ivalue.h>
#include <torch/csrc/Storage.h>

#include <cstring>

#include "device.h"
#include "python.h"

namespace lazytensor {

using Words = c10::SmallVector<int64_t, 96>;
using Objects = c10::SmallVector<py::object, 16>;

// Our Storage behind a tensor, or a null object if it has none.
inline py::object storage_of(const at::Tensor& tensor) {
  if (!tensor.has_storage() || tensor.storage().device_type() != kDeviceType) return {};
  return package->lazy.find(own(THPStorage_Wrap(tensor.storage())));
}

// As `tensors.holding`. Without a Python object for the storage, autograd would add gradients in
// place, and so record other nodes than it does without the native recorder.
inline at::Tensor holding(py::handle storage, const Geometry& geometry) {
  at::Tensor tensor = geometry.new_tensor();
  package->lazy.set(own(THPStorage_Wrap(tensor.storage())), storage);
  return tensor;
}

// As `tensors.described`.
inline py::tuple described(const py::list& tensors) {
  Words words;
  py::list storages, offsets;
  for (py::handle each : tensors) {
    auto tensor = each.cast<at::Tensor>();
    py::object storage = storage_of(tensor);
    if (!storage) throw py::type_error("expected a tensor of the device");
    if (tensor.is_conj() || tensor.is_neg()) return py::make_tuple(py::none(), storages, offsets);
    storages.append(storage);
    offsets.append(tensor.storage_offset());
    words.append({static_cast<int64_t>(tensor.scalar_type()), tensor.dim()});
    words.append(tensor.sizes().begin(), tensor.sizes().end());
    words.append(tensor.strides().begin(), tensor.strides().end());
  }
  py::bytes key(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int64_t));
  return py::make_tuple(key, storages, offsets);
}

// All that decides which nodes a call records, as a row of integers. The values of its numbers
// stand last, so that the words before them describe the same call with any numbers.
class Call {
 public:
  // A `product` also depends on the switches for precision and for cuDNN.
  Call(const void* callee, bool is_product) {
    const at::Context& context = at::globalContext();
    auto devices = items(package->state.devices.of(state));
    words = {reinterpret_cast<int64_t>(callee),
             PyLong_AsLongLong(package->settings.revision.of(package->settings.object).ptr()),
             devices.empty() ? 0 : PyObject_Hash(devices.back()),
             static_cast<int64_t>(c10::get_default_dtype_as_scalartype()),
             context.deterministicAlgorithms()};
    if (!is_product) return;
    words.append({context.deterministicCuDNN(), context.userEnabledCuDNNSDP()});
    for (auto backend : {at::Float32Backend::CUDA, at::Float32Backend::MKLDNN}) {
      for (auto op : {at::Float32Op::MATMUL, at::Float32Op::CONV}) {
        words.push_back(static_cast<int64_t>(context.float32Precision(backend, op)));
      }
    }
  }

  // False if its value does not describe the argument, as with a generator or a tensor of the CPU.
  // `may_be_number` tells a `Scalar` from an `int`, which are alike on the stack.
  bool add(const c10::IValue& argument, bool may_be_number) {
    if (argument.isTensor()) return add_tensor(argument.toTensor());
    if (argument.isDouble() || (may_be_number && argument.isInt())) {
      return add_number(argument.toScalar());
    }
    if (argument.isNone()) return add_words({kNone});
    if (argument.isInt()) return add_words({kInt, argument.toInt()});
    if (argument.isBool()) return add_words({kBool, argument.toBool()});
    if (argument.isDevice()) {
      auto named = argument.toDevice();
      return add_words({kDevice, static_cast<int64_t>(named.type()), named.index()});
    }
    if (argument.isString()) {
      auto text = argument.toStringView();
      add_words({kString, static_cast<int64_t>(text.size())});
      words.append(text.begin(), text.end());
      return true;
    }
    if (!argument.isList()) return false;
    auto list = argument.toListRef();
    add_list(list.size());
    return std::all_of(list.begin(), list.end(), [&](auto& x) { return add(x, may_be_number); });
  }

  // Its items follow.
  void add_list(size_t size) { add_words({kList, static_cast<int64_t>(size)}); }

  // Python's kernel is not given an argument that has its default, so that is no number to it.
  bool add_default() { return add_words({kDefault}); }

  // Call it after the last argument.
  void finish() {
    form_size = words.size();
    for (const c10::Scalar& number : numbers) {
      int64_t bits = number.isFloatingPoint() ? 0 : number.toLong();
      if (number.isFloatingPoint()) std::memcpy(&bits, number.data_ptr(), sizeof bits);
      words.push_back(bits);
    }
  }

  py::tuple python_numbers() const {
    py::tuple found(numbers.size());
    for (size_t i = 0; i < numbers.size(); ++i) {
      const c10::Scalar& x = numbers[i];
      found[i] = x.isFloatingPoint() ? py::cast(x.toDouble()) : py::cast(x.toLong());
    }
    return found;
  }

  py::object state = package->thread_state();
  Words words;
  size_t form_size = 0;
  c10::SmallVector<c10::Scalar, 4> numbers;
  // For each tensor among the arguments. The caller keeps the tensors alive.
  c10::SmallVector<c10::TensorImpl*, 16> tensors;
  Objects storages, nodes;

 private:
  enum Kind : int64_t { kNone, kDefault, kBool, kInt, kNumber, kDevice, kString, kList, kTensor };

  bool add_words(std::initializer_list<int64_t> more) {
    words.append(more);
    return true;
  }

  bool add_number(const c10::Scalar& number) {
    if (number.isBoolean()) return add_words({kBool, number.toBool()});
    if (number.type() != c10::kDouble && number.type() != c10::kLong) return false;
    numbers.push_back(number);
    return add_words({kNumber, number.isFloatingPoint()});
  }

  bool add_tensor(const at::Tensor& tensor) {
    if (!tensor.defined()) return add_words({kNone});
    c10::TensorImpl* impl = tensor.unsafeGetTensorImpl();
    // So PyTorch passes the 2 of `x * 2`.
    if (impl->is_wrapped_number()) return impl->is_cpu() && add_wrapped(tensor);
    py::object storage = impl->is_python_dispatch() ? py::object() : storage_of(tensor);
    if (!storage) return false;
    py::object node = package->storage.node.of(storage);
    // Both are interned, and a memo's entry keeps them alive, so their addresses stand for them.
    add_words({kTensor, reinterpret_cast<int64_t>(package->node.result_type.of(node).ptr()),
               reinterpret_cast<int64_t>(package->storage.layout.of(storage).ptr()),
               static_cast<int64_t>(impl->key_set().raw_repr()),
               static_cast<int64_t>(tensor.scalar_type()), impl->storage_offset(), impl->dim()});
    words.append(impl->sizes().begin(), impl->sizes().end());
    words.append(impl->strides().begin(), impl->strides().end());
    tensors.push_back(impl);
    storages.push_back(std::move(storage));
    nodes.push_back(std::move(node));
    return true;
  }

  bool add_wrapped(const at::Tensor& tensor) {
    const void* value = tensor.const_data_ptr();
    switch (tensor.scalar_type()) {
      case c10::kDouble:
        return add_number(*static_cast<const double*>(value));
      case c10::kLong:
        return add_number(*static_cast<const int64_t*>(value));
      case c10::kBool:
        return add_number(*static_cast<const bool*>(value));
      default:
        return false;
    }
  }
};

}  // namespace lazytensor
