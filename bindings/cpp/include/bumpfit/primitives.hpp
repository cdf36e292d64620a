// The differentiable primitives on plain vectors, with their arguments checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace bumpfit {

/// Under add, min and max the destination takes part. Mean averages the sources alone.
/// A destination that no source reaches keeps its value under all four.
enum class ScatterOp { kAdd, kMean, kMin, kMax };

using Values = std::vector<double>;
using Indices = std::vector<std::int64_t>;

/// Row r of `source` goes to row index[r] of `destination`. Rows hold `width` values.
struct ScatterInput {
  ScatterOp op = ScatterOp::kAdd;
  Values source;
  Indices index;
  Values destination;
  std::size_t width = 1;
};

struct ScatterGradient {
  Values source;
  Values destination;
};

/// An adjoint takes the output's gradient and returns the input's. A bad shape, index or offset
/// throws std::invalid_argument and names it. Do not derive from this class: it may gain functions.
class __attribute__((visibility("default"))) Primitives {
 public:
  /// "cpu", "cuda" or "cuda-emulated". A missing device throws std::runtime_error.
  static std::unique_ptr<Primitives> on(const std::string& device = "cpu");

  virtual ~Primitives() = default;

  /// [a, b] three times is [a, a, a, b, b, b].
  virtual Values repeat(const Values& input, std::size_t times) = 0;
  virtual Values repeat_adjoint(const Values& gradient, std::size_t times) = 0;

  /// [a, b] three times is [a, b, a, b, a, b].
  virtual Values tile(const Values& input, std::size_t times) = 0;
  virtual Values tile_adjoint(const Values& gradient, std::size_t times) = 0;

  virtual Values gather(const Values& input, const Indices& index) = 0;
  virtual Values gather_adjoint(const Values& gradient, const Indices& index,
                                std::size_t input_size) = 0;

  virtual Values block_sum(const Values& input, std::size_t block) = 0;
  virtual Values block_sum_adjoint(const Values& gradient, std::size_t block) = 0;

  /// `offsets` rise from 0 to the input's size. An empty segment sums to 0.
  virtual Values segment_sum(const Values& input, const Indices& offsets) = 0;
  virtual Values segment_sum_adjoint(const Values& gradient, const Indices& offsets) = 0;

  /// Tied values share the gradient evenly, the destination among them.
  virtual Values scatter_reduce(const ScatterInput& input) = 0;
  virtual ScatterGradient scatter_reduce_adjoint(const ScatterInput& input,
                                                 const Values& gradient) = 0;
};

}  // namespace bumpfit
