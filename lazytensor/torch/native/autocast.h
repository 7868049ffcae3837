// Casting the operands of a call under autocast. Python says which dtypes become which.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <map>

#include "device.h"
#include "python.h"

// Its own header brings in all of ATen, which doubles the time of the build.
namespace at::autocast {
TORCH_API ScalarType get_autocast_dtype(DeviceType device_type);
}

namespace lazytensor {

class CastingKernel final : public c10::OperatorKernel {
 public:
  // `casts` has the signature of `dispatch.autocast.casts`, less the policy.
  CastingKernel(const c10::OperatorHandle& op, py::object casts) : ask_(std::move(casts)) {
    for (const c10::Argument& each : op.schema().arguments()) {
      c10::TypePtr type = each.real_type();
      if (type->kind() == c10::TypeKind::OptionalType) type = type->containedType(0);
      is_dtype_.push_back(type->kind() == c10::TypeKind::ScalarTypeType);
    }
  }

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet, c10::Stack* stack) {
    c10::IValue* arguments = stack->data() + stack->size() - is_dtype_.size();
    uint64_t present = 0;
    bool names_a_dtype = false;
    for (size_t i = 0; i < is_dtype_.size(); ++i) {
      present |= dtypes_in(arguments[i]);
      names_a_dtype |= is_dtype_[i] && !arguments[i].isNone();
    }
    const Casts& casts = casts_for(present, names_a_dtype);
    for (size_t i = 0; i < is_dtype_.size() && !casts.empty(); ++i) cast(arguments[i], casts);
    c10::impl::ExcludeDispatchKeyGuard below(c10::DispatchKey::AutocastPrivateUse1);
    op.callBoxed(stack);
  }

 private:
  using Casts = std::map<c10::ScalarType, c10::ScalarType>;

  static bool is_ours(const c10::IValue& x) {
    return x.isTensor() && x.toTensor().defined() && x.toTensor().device().type() == kDeviceType;
  }

  // A bit for each dtype among the device's tensors in `argument`.
  static uint64_t dtypes_in(const c10::IValue& argument) {
    if (is_ours(argument)) return 1ULL << static_cast<int>(argument.toTensor().scalar_type());
    uint64_t found = 0;
    if (argument.isList()) {
      for (const c10::IValue& item : argument.toListRef()) found |= dtypes_in(item);
    }
    return found;
  }

  static void cast(c10::IValue& argument, const Casts& casts) {
    if (is_ours(argument)) {
      auto found = casts.find(argument.toTensor().scalar_type());
      if (found != casts.end()) argument = argument.toTensor().to(found->second);
    } else if (argument.isList() && dtypes_in(argument)) {
      // The caller may still use its list.
      c10::impl::GenericList copy(argument.toList().elementType());
      for (c10::IValue item : argument.toListRef()) {
        cast(item, casts);
        copy.push_back(std::move(item));
      }
      argument = std::move(copy);
    }
  }

  const Casts& casts_for(uint64_t present, bool names_a_dtype) {
    c10::ScalarType lower = at::autocast::get_autocast_dtype(kDeviceType);
    HoldingGil gil;
    std::tuple key(lower, present, names_a_dtype);
    if (auto found = answers_.find(key); found != answers_.end()) return found->second;
    std::vector<c10::ScalarType> dtypes;
    for (int code = 0; code < 64; ++code) {
      if (present >> code & 1) dtypes.push_back(static_cast<c10::ScalarType>(code));
    }
    return answers_.emplace(key, ask_(lower, dtypes, names_a_dtype).cast<Casts>()).first->second;
  }

  py::object ask_;
  std::vector<bool> is_dtype_;
  std::map<std::tuple<c10::ScalarType, uint64_t, bool>, Casts> answers_;
};

}  // namespace lazytensor
