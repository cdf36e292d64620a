#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>
#include <span>
#include <string_view>

#include "core/base/errors.hpp"
#include "tests/support/device.hpp"

namespace {

constexpr int kSkipped = 77;  // what CTest is told to report as skipped

}  // namespace

/// Takes doctest's options, and --device=NAME for the tests in the suite "device".
int main(int argc, char** argv) {
  using namespace bumpfit;
  for (const std::string_view argument : std::span(argv, argc)) {
    if (!argument.starts_with("--device=")) continue;
    bool known = false;
    for (const Device device : {Device::kCpu, Device::kCuda, Device::kCudaEmulated}) {
      if (argument != std::string("--device=").append(name_of(device))) continue;
      test::device = device;
      known = true;
    }
    if (!known) {
      std::cerr << "unknown device in " << argument << "\n";
      return 2;
    }
  }
  try {
    describe(test::device);
  } catch (const DeviceError& error) {
    std::cout << "skipped: " << error.what() << "\n";
    return kSkipped;
  }
  return doctest::Context(argc, argv).run();
}
