#include "kernels/cuda/cuda_stream.hpp"

#include <fmt/format.h>

#include <atomic>
#include <tuple>
#include <utility>

#include "core/base/errors.hpp"
#include "core/base/scope_exit.hpp"
#include "kernels/cuda/gpu_facts.hpp"

namespace bumpfit {
namespace {

/// All work goes to the first visible GPU.
constexpr int kGpu = 0;

/// This holds a failure from cleaning up, where nothing may throw. The next check reports it.
std::atomic<cudaError_t> deferred = cudaSuccess;  // NOLINT(*-avoid-non-const-global-variables)

void defer(cudaError_t status) {
  if (status != cudaSuccess) deferred = status;
}

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) {
    status = deferred.exchange(cudaSuccess);
    action = "clean up";
  }
  if (status == cudaSuccess) return;
  throw DeviceError(fmt::format("CUDA failed to {}: {} ({})", action, cudaGetErrorString(status),
                                cudaGetErrorName(status)));
}

/// Memory, streams, events and launches belong to the calling thread's current GPU, and a framework
/// in the same process may have chosen another. This makes ours current, and then restores theirs.
class CurrentGpu {
 public:
  CurrentGpu() noexcept {
    defer(cudaGetDevice(&theirs_));
    if (theirs_ != kGpu) defer(cudaSetDevice(kGpu));
  }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu() {
    if (theirs_ != kGpu) defer(cudaSetDevice(theirs_));
  }

 private:
  int theirs_ = kGpu;
};

/// Throws unless the GPU can be used.
GpuFacts usable_gpu() {
  GpuFacts facts;
  facts.runtime_version = CUDART_VERSION;
  check(cudaDriverGetVersion(&facts.driver_version), "ask for the driver");
  const cudaError_t status = cudaGetDeviceCount(&facts.devices);
  if (status == cudaErrorStubLibrary) facts.driver_version = 0;
  facts.driver_is_too_old = status == cudaErrorInsufficientDriver;
  if (facts.driver_version > 0 && !facts.driver_is_too_old && status != cudaErrorNoDevice) {
    check(status, "count the GPUs");
  }
  if (status != cudaSuccess) facts.devices = 0;
  if (facts.devices > 0) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, kGpu), "ask about the GPU");
    facts.name = static_cast<const char*>(properties.name);
    facts.capability = 10 * properties.major + properties.minor;
    facts.bytes = properties.totalGlobalMem;
  }
  if (const auto reason = obstacle(facts)) throw DeviceError(*reason);
  return facts;
}

const GpuFacts& gpu() {
  static const GpuFacts facts = usable_gpu();
  return facts;
}

}  // namespace

std::string describe_gpu() {
  return fmt::format("{}, {:.0f} GiB", gpu().name, static_cast<double>(gpu().bytes) * 0x1p-30);
}

double free_gpu_bytes() {
  std::ignore = gpu();
  const CurrentGpu current;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "ask about the GPU's memory");
  return static_cast<double>(free);
}

CudaStream::CudaStream() {
  const GpuFacts& facts = gpu();
  const CurrentGpu current;
  const cudaError_t status = cudaStreamCreateWithFlags(&own_, cudaStreamNonBlocking);
  if (status == cudaErrorMemoryAllocation) throw DeviceError(memory_shortage(facts, 0));
  check(status, "open the GPU");
  stream_ = own_;
}

CudaStream::~CudaStream() {
  const CurrentGpu current;
  if (graph_ != nullptr) defer(cudaGraphExecDestroy(graph_));
  if (handover_ != nullptr) defer(cudaEventDestroy(handover_));
  defer(cudaStreamDestroy(own_));
}

void* CudaStream::allocate(std::size_t count, std::size_t element_size) {
  const CurrentGpu current;
  void* address = nullptr;
  const cudaError_t status = cudaMalloc(&address, count * element_size);
  if (status == cudaErrorMemoryAllocation) {
    throw DeviceError(memory_shortage(gpu(), count * element_size));
  }
  check(status, "allocate");
  return address;
}

// cudaFree waits for the launches that may still use the memory.
void CudaStream::release(void* address) noexcept {
  const CurrentGpu current;
  defer(cudaFree(address));
}

// CUDA does not promise to be done with `from` when the call returns, so this waits.
void CudaStream::write(void* to, const void* from, std::size_t bytes) {
  const CurrentGpu current;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_), "copy to the GPU");
  wait();
}

void CudaStream::read(const void* from, void* to, std::size_t bytes) {
  const CurrentGpu current;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream_), "copy from the GPU");
  wait();
}

void CudaStream::wait() {
  const CurrentGpu current;
  check(cudaStreamSynchronize(stream_), "run a kernel");
}

void CudaStream::borrow_stream(std::uintptr_t handle) {
  const CurrentGpu current;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): frameworks give their streams as integers
  auto* const borrowed = reinterpret_cast<cudaStream_t>(handle);
  if (handover_ == nullptr)
    check(cudaEventCreateWithFlags(&handover_, cudaEventDisableTiming), "make an event");
  check(cudaEventRecord(handover_, own_), "join the caller's stream");
  check(cudaStreamWaitEvent(borrowed, handover_), "join the caller's stream");
  stream_ = borrowed;
}

void CudaStream::return_stream() noexcept {
  if (stream_ == own_) return;
  const CurrentGpu current;
  defer(cudaEventRecord(handover_, stream_));
  defer(cudaStreamWaitEvent(own_, handover_));
  stream_ = own_;
}

void CudaStream::launch_function(const void* function, std::size_t blocks, int threads,
                                 const void* argument) {
  const CurrentGpu current;
  void* arguments = const_cast<void*>(argument);
  check(cudaLaunchKernel(function, dim3(static_cast<unsigned>(blocks)), dim3(threads), &arguments,
                         0, stream_),
        "launch a kernel");
}

void CudaStream::record(const std::function<void()>& launches) {
  const CurrentGpu current;
  forget_recording();
  cudaGraph_t captured = nullptr;
  const ScopeExit destroy([&] {
    if (captured != nullptr) defer(cudaGraphDestroy(captured));
  });
  check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "capture a step");
  try {
    launches();
  } catch (...) {
    // A capture that broke ends in an error too, which must not be laid to a later job.
    std::ignore = cudaStreamEndCapture(stream_, &captured);
    throw;
  }
  check(cudaStreamEndCapture(stream_, &captured), "capture a step");
  // Growth changes only the sizes and the arguments of a step's launches, which the graph can take
  // in place. That is much cheaper than building another.
  cudaGraphExecUpdateResultInfo outcome{};
  if (graph_ != nullptr && cudaGraphExecUpdate(graph_, captured, &outcome) != cudaSuccess) {
    std::ignore = cudaGetLastError();
    check(cudaGraphExecDestroy(std::exchange(graph_, nullptr)), "drop a step's graph");
  }
  if (graph_ == nullptr)
    check(cudaGraphInstantiateWithFlags(&graph_, captured, 0), "build a step's graph");
  is_current_ = true;
}

void CudaStream::play() {
  const CurrentGpu current;
  check(cudaGraphLaunch(graph_, stream_), "launch a step");
}

}  // namespace bumpfit
