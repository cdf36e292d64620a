// The emulated device has to catch what a GPU would get wrong only now and then.
#include <doctest/doctest.h>

#include <cmath>

#include "core/base/transfer.hpp"
#include "kernels/emulated/emulated_runtime.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

constexpr int kLanes = 64;
struct Scratch : SharedArray<float, kLanes> {};
struct TooMuch : SharedArray<float, 13000> {};

template <class Body>
struct Kernel {
  static constexpr int kThreads = kLanes;
  Body body;
  void operator()(auto& block) const { body(block); }
};

struct Emulated {
  EmulatedExecutor exec;
  Buffer<EmulatedExecutor, float> buffer = allocate<float>(exec, kLanes);
  View<float> out = buffer.view();

  template <class Body>
  std::string fault_of(const Body& body, std::size_t blocks = 1) {
    return error_of([&] { exec.launch(blocks, Kernel<Body>{body}); });
  }
};

}  // namespace

TEST_CASE_FIXTURE(Emulated, "a missing barrier is caught, before a read and before a write") {
  const auto reverse_twice = [view = out](int left_out) {
    return [=](auto& block) {
      const View<float> scratch = shared<Scratch>(block);
      for (int round = 0; round < 2; ++round) {
        block.each([&](int lane) { scratch.set(lane, static_cast<float>(lane + round)); });
        if (left_out != 2 * round) block.sync();
        block.each([&](int lane) { view.set(lane, scratch[kLanes - 1 - lane]); });
        if (left_out != 2 * round + 1) block.sync();
      }
    };
  };
  CHECK(fault_of(reverse_twice(-1)) == "no error");
  CHECK(download(exec, out)[0] == kLanes);
  for (const int left_out : {0, 1, 2}) {
    CHECK_CONTAINS(fault_of(reverse_twice(left_out)), "missing barrier");
  }
}

TEST_CASE_FIXTURE(Emulated, "a value that all lanes read cannot change without a barrier") {
  CHECK_CONTAINS(fault_of([](auto& block) {
                   const View<float> scratch = shared<Scratch>(block);
                   block.each([&](int lane) { scratch.set(lane, 1); });
                   block.sync();
                   const float seen = scratch[0];
                   block.each([&](int lane) { scratch.set(lane, seen + 1); });
                 }),
                 "missing barrier");
  CHECK_CONTAINS(fault_of([](auto& block) { block.each([&](int) { block.sync(); }); }),
                 "inside one lane's work");
}

TEST_CASE_FIXTURE(Emulated, "a read of unwritten memory is caught") {
  const auto doubled = [view = out](auto& block) {
    block.each([&](int lane) { view.set(lane, 2 * view[lane]); });
  };
  CHECK_CONTAINS(fault_of(doubled), "unwritten");
  CHECK_CONTAINS(error_of([&] { download(exec, out); }), "unwritten");
  // What one block left in shared memory is nothing to the next.
  CHECK(fault_of([](auto& block) {
          block.each([&](int lane) { shared<Scratch>(block).set(lane, 1); });
        }) == "no error");
  CHECK_CONTAINS(fault_of([](auto& block) { std::ignore = shared<Scratch>(block)[0]; }),
                 "unwritten");
}

TEST_CASE_FIXTURE(Emulated, "a write out of bounds is caught") {
  const auto shifted = [](View<float> view) {
    return [=](auto& block) { block.each([&](int lane) { view.set(lane + 1, 0); }); };
  };
  CHECK_CONTAINS(fault_of(shifted(out)), "out of bounds");
  CHECK_CONTAINS(fault_of(shifted({out.data(), 1000})), "out of bounds");
}

TEST_CASE_FIXTURE(Emulated, "blocks may meet only in atomics") {
  const auto write = [view = out](auto& block) {
    block.each([&](int lane) { view.set(lane, 1); });
  };
  CHECK(fault_of(write, 1) == "no error");
  CHECK_CONTAINS(fault_of(write, 2), "race between blocks");

  auto counter = upload(exec, std::vector<Index>{0});
  const auto count = [view = counter.view()](bool peeks) {
    return [=](auto& block) {
      block.each([&](int) { add_atomically(view.atomic(0), Index{1}); });
      block.sync();
      if (peeks) std::ignore = view[0];
    };
  };
  CHECK(fault_of(count(false), 3) == "no error");
  CHECK(download(exec, counter.view())[0] == 3 * kLanes);
  CHECK_CONTAINS(fault_of(count(true), 3), "race between blocks");
}

TEST_CASE_FIXTURE(Emulated, "a block sees another's writes only if it awaits their publication") {
  enum class Mistake { kNone, kNoWait, kLateWrite, kWaitsTooLong };
  const auto relay = [&](Mistake mistake) {
    auto counters = upload(exec, std::vector<Index>{0, 0});
    return fault_of(
        [mistake, view = out, counts = counters.view()](auto& block) {
          Index ticket = 0;
          block.each([&](int lane) {
            if (lane == 0) ticket = add_atomically(counts.atomic(0), Index{1});
          });
          if (mistake != Mistake::kNoWait)
            block.await(counts.slice(1, 1), ticket + (mistake == Mistake::kWaitsTooLong ? 1 : 0));
          const auto write = [&](int lane) { view.set(lane, ticket == 0 ? 1 : view[lane] + 1); };
          if (mistake != Mistake::kLateWrite) block.each(write);
          block.publish([&] { add_atomically(counts.atomic(1), Index{1}); });
          if (mistake == Mistake::kLateWrite) block.each(write);
        },
        3);
  };
  CHECK(relay(Mistake::kNone) == "no error");
  CHECK(download(exec, out)[0] == 3);
  CHECK_CONTAINS(relay(Mistake::kNoWait), "race between blocks");
  CHECK_CONTAINS(relay(Mistake::kLateWrite), "race between blocks");
  CHECK_CONTAINS(relay(Mistake::kWaitsTooLong), "never ends");
}

TEST_CASE_FIXTURE(Emulated, "host and device keep to their own memory") {
  CHECK_CONTAINS(error_of([&] { out.set(0, 1); }), "the host touched device memory");
  float on_host = 0;
  CHECK_CONTAINS(fault_of([view = View<float>(&on_host, 1)](auto&) { std::ignore = view[0]; }),
                 "the device touched host memory");
  buffer = {};
  CHECK_CONTAINS(fault_of([view = out](auto&) { std::ignore = view[0]; }), "freed");
}

TEST_CASE_FIXTURE(Emulated, "the limits of a launch hold") {
  CHECK_CONTAINS(fault_of([](auto& block) { shared<TooMuch>(block); }), "48 KiB");
  CHECK_CONTAINS(fault_of([](auto&) {}, std::size_t{1} << 31U), "blocks");
}

TEST_CASE_FIXTURE(Emulated, "a recording replays values, and holds nothing but launches") {
  float value = 1;
  const auto launches = [&] {
    exec.for_each(kLanes, [view = out, value](std::size_t i) { view.set(i, value); });
  };
  exec.replay(1, launches);
  value = 2;
  exec.replay(1, launches);
  CHECK(download(exec, out)[0] == 1);
  exec.forget_recording();
  CHECK_CONTAINS(error_of([&] { exec.replay(1, [&] { download(exec, out); }); }), "recording");
  exec.forget_recording();
  CHECK_CONTAINS(error_of([&] { exec.replay(1, [&] { allocate<int>(exec, 1); }); }), "recording");
}

}  // namespace bumpfit::test
