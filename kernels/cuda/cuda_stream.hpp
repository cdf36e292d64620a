// Every call to the CUDA runtime. A failure throws DeviceError. Each call works on the first
// visible GPU, and leaves the thread's current one as it found it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <string>

namespace bumpfit {

/// Returns the first visible GPU's name and size.
std::string describe_gpu();
double free_gpu_bytes();

/// A GpuExecutor's Runtime, but for the kernels' types.
class CudaStream {
 public:
  CudaStream();
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream();

  static void* allocate(std::size_t count, std::size_t element_size);
  static void release(void* address) noexcept;
  void write(void* to, const void* from, std::size_t bytes);
  void read(const void* from, void* to, std::size_t bytes);
  void wait();

  /// The borrowed stream first waits for the work so far, and later work waits for the borrowed
  /// one.
  void borrow_stream(std::uintptr_t handle);
  void return_stream() noexcept;

  /// Launches a __global__ function that takes one argument.
  void launch_function(const void* function, std::size_t blocks, int threads, const void* argument);

  /// Captures the launches as a CUDA graph.
  void record(const std::function<void()>& launches);
  [[nodiscard]] bool has_recording() const { return is_current_; }
  void play();
  void forget_recording() noexcept { is_current_ = false; }

 private:
  cudaStream_t own_ = nullptr;
  cudaStream_t stream_ = nullptr;  ///< It is `own_`, or a borrowed one.
  cudaEvent_t handover_ = nullptr;
  cudaGraphExec_t graph_ = nullptr;
  bool is_current_ = false;  ///< A graph that is out of date is kept, to be updated.
};

}  // namespace bumpfit
