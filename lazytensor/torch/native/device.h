// What PyTorch asks of a device: a guard, hooks, an allocator and kernels for views.
#pragma once

#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

namespace lazytensor {

constexpr auto kDeviceType = c10::DeviceType::PrivateUse1;

inline c10::Device device() { return {kDeviceType, 0}; }

// There is one device with one stream, so there is nothing to select.
struct Guard final : c10::impl::NoOpDeviceGuardImpl<kDeviceType> {
  c10::Device getDevice() const override { return device(); }
  c10::Device exchangeDevice(c10::Device) const override { return device(); }
  c10::Stream getStream(c10::Device) const noexcept override { return stream(); }
  c10::Stream getNewStream(c10::Device, int) const override { return stream(); }
  c10::Stream exchangeStream(c10::Stream) const noexcept override { return stream(); }

  static c10::Stream stream() { return c10::Stream(c10::Stream::DEFAULT, device()); }
};

struct Hooks final : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  c10::Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
};

// A storage of the device has a size and no memory.
struct HollowAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t) override { return {nullptr, device()}; }
  void copy_data(void*, const void*, size_t) const override {}
};

// All that PyTorch knows of a tensor that has a storage to itself.
class Geometry {
 public:
  explicit Geometry(const at::Tensor& like)
      : sizes_(like.sizes()),
        strides_(like.strides()),
        offset_(like.storage_offset()),
        nbytes_(like.storage().nbytes()),
        dtype_(like.dtype()) {}

  at::Tensor new_tensor() const {
    static auto* const allocator = new HollowAllocator;
    c10::Storage storage(c10::Storage::use_byte_size_t(), nbytes_, allocator, /*resizable=*/true);
    // C++ code then raises where it would write through the null pointer.
    storage.unsafeGetStorageImpl()->set_throw_on_mutable_data_ptr();
    auto tensor = at::detail::make_tensor<c10::TensorImpl>(
        std::move(storage), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), dtype_);
    tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes_, strides_, offset_);
    return tensor;
  }

 private:
  at::DimVector sizes_, strides_;
  int64_t offset_;
  size_t nbytes_;
  caffe2::TypeMeta dtype_;
};

// These change metadata only, so the CPU's kernels serve.
inline void register_views(torch::Library& library) {
  library.impl("view", TORCH_FN(at::native::view));
  library.impl("as_strided", TORCH_FN(at::native::as_strided_tensorimpl));
  library.impl("_reshape_alias", TORCH_FN(at::native::_reshape_alias));
}

}  // namespace lazytensor
