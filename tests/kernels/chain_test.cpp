// Passes that share a launch give what they give in launches of their own.
#include <doctest/doctest.h>

#include <numeric>

#include "core/base/transfer.hpp"
#include "kernels/emulated/emulated_runtime.hpp"

namespace bumpfit::test {
namespace {

/// Each item reads from the far end, where another block wrote, and adds the last sum.
template <int kFactor>
struct Mirror {
  View<const double> from, sum;
  View<double> to;

  double operator()(std::size_t i) const {
    const double value = kFactor * from[from.size() - 1 - i] / 2 + sum[0] / 1e4;
    to.set(i, value);
    return value;
  }
};

struct Outcome {
  std::vector<double> values;
  std::size_t launches;
};

/// Every seventh pass is of a second kind.
template <class... Joined>
Outcome mirror_often(std::size_t count, int passes) {
  EmulatedExecutor exec;
  std::vector<double> start(count);
  std::iota(start.begin(), start.end(), 1);
  std::array buffers{upload(exec, start), upload(exec, start)};
  auto sums = upload(exec, std::vector<double>(2));
  const auto launches = [&] {
    for (int k = 0; k < passes; ++k) {
      const View<double> from = buffers[k % 2].view();
      const View<double> to = buffers[1 - k % 2].view();
      const View<double> last = sums.view().slice(k % 2, 1);
      exec.for_each(count, Mirror<1>{from, last, to});
      if (k % 7 == 6) exec.for_each(count, Mirror<3>{from, last, to});
      exec.sum(count, Mirror<1>{to, last, from}, sums.view().slice(1 - k % 2, 1));
    }
  };
  runtime_counts() = {};
  exec.replay(2, [&] {
    if constexpr (sizeof...(Joined) > 0) {
      exec.join<Joined...>(launches);
    } else {
      launches();
    }
  });
  return {download(exec, buffers[0].view()), runtime_counts().launches / 2};
}

}  // namespace

TEST_CASE("joined passes keep their order and their bits, past strangers and a full chain") {
  // These take one block, several blocks with a one-block sum, and several with partial sums.
  for (const std::size_t count : {100, 700, 3000}) {
    CAPTURE(count);
    CHECK(mirror_often<Mirror<1>, Mirror<3>>(count, 7).launches == 1);
    const Outcome apart = mirror_often<>(count, 30);
    const Outcome with_strangers = mirror_often<Mirror<1>>(count, 30);
    const Outcome together = mirror_often<Mirror<1>, Mirror<3>>(count, 30);
    CHECK(with_strangers.values == apart.values);
    CHECK(together.values == apart.values);
    CHECK(with_strangers.launches == 9);
    CHECK(together.launches > 1);
    CHECK(together.launches < apart.launches / 15);
  }
}

}  // namespace bumpfit::test
