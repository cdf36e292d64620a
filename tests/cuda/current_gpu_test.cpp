// Runs CudaStream on a stand-in for the CUDA runtime, whose thread has another GPU current.
#include <fmt/format.h>

#include <memory>

#include "core/base/errors.hpp"
#include "kernels/cuda/cuda_stream.hpp"

namespace {

constexpr int kTheirs = 1;

struct Runtime {
  int current = kTheirs;
  int calls = 0;
  int faults = 0;
  cudaError_t status = cudaSuccess;
};

Runtime& runtime() {
  static Runtime state;
  return state;
}

void expect(bool condition, const char* what) {
  if (condition) return;
  fmt::print("failed: {}\n", what);
  ++runtime().faults;
}

cudaError_t on_first_gpu(const char* call) {
  ++runtime().calls;
  expect(runtime().current == 0, call);
  return runtime().status;
}

template <class Handle>
cudaError_t make(Handle* handle, const char* call) {
  *handle = reinterpret_cast<Handle>(&runtime());
  return on_first_gpu(call);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-*): the names are CUDA's
cudaError_t cudaGetDevice(int* device) {
  *device = runtime().current;
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int device) {
  runtime().current = device;
  return cudaSuccess;
}
cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int* count) {
  *count = 2;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  properties->major = 9;
  return cudaSuccess;
}
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return ""; }
const char* cudaGetErrorName(cudaError_t) { return ""; }
cudaError_t cudaMemGetInfo(size_t*, size_t*) { return on_first_gpu(__func__); }
cudaError_t cudaMalloc(void** address, size_t) { return make(address, __func__); }
cudaError_t cudaFree(void*) { return on_first_gpu(__func__); }
cudaError_t cudaMemcpyAsync(void*, const void*, size_t, cudaMemcpyKind, cudaStream_t) {
  return on_first_gpu(__func__);
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return make(stream, __func__);
}
cudaError_t cudaStreamDestroy(cudaStream_t) { return on_first_gpu(__func__); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return on_first_gpu(__func__); }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) {
  return on_first_gpu(__func__);
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return make(event, __func__); }
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return on_first_gpu(__func__); }
cudaError_t cudaEventDestroy(cudaEvent_t) { return on_first_gpu(__func__); }
cudaError_t cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t) {
  return on_first_gpu(__func__);
}
cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) {
  return on_first_gpu(__func__);
}
cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) { return make(graph, __func__); }
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* graph, cudaGraph_t, unsigned long long) {
  return make(graph, __func__);
}
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t, cudaGraph_t, cudaGraphExecUpdateResultInfo*) {
  return on_first_gpu(__func__);
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t) { return on_first_gpu(__func__); }
cudaError_t cudaGraphDestroy(cudaGraph_t) { return on_first_gpu(__func__); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t) { return on_first_gpu(__func__); }
// NOLINTEND(readability-identifier-naming, readability-inconsistent-*)

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  using bumpfit::CudaStream;
  const auto step = [](const char* what, const auto& work) {
    const int before = runtime().calls;
    work();
    expect(runtime().calls > before && runtime().current == kTheirs, what);
  };
  std::unique_ptr<CudaStream> stream;
  void* memory = nullptr;
  const auto launch = [&] { stream->launch_function(nullptr, 1, 32, nullptr); };
  step("free_gpu_bytes", bumpfit::free_gpu_bytes);
  step("open", [&] { stream = std::make_unique<CudaStream>(); });
  step("allocate", [&] { memory = CudaStream::allocate(1, 1); });
  step("write", [&] { stream->write(memory, memory, 1); });
  step("read", [&] { stream->read(memory, memory, 1); });
  step("borrow_stream", [&] { stream->borrow_stream(0); });
  step("launch", launch);
  step("return_stream", [&] { stream->return_stream(); });
  step("record", [&] { stream->record(launch); });
  step("record again", [&] { stream->record(launch); });
  step("play", [&] { stream->play(); });
  step("release", [&] { CudaStream::release(memory); });
  step("fail", [&] {
    runtime().status = cudaErrorLaunchFailure;
    try {
      stream->wait();
      expect(false, "an error throws");
    } catch (const bumpfit::DeviceError&) {
      runtime().status = cudaSuccess;
    }
  });
  step("close", [&] { stream.reset(); });
  return runtime().faults == 0 ? 0 : 1;
}
