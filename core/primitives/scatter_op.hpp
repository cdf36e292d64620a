#pragma once

namespace bumpfit {

/// Under add, min and max the destination takes part. Mean averages the sources alone.
/// A destination that no source reaches keeps its value under all four.
enum class ScatterOp { kAdd, kMean, kMin, kMax };

}  // namespace bumpfit
