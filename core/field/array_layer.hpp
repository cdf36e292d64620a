// The field as a layer on arrays that another framework owns, with the points in their own order.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/field/field.hpp"

namespace bumpfit {

/// Floats or doubles in rows and columns, in the host's memory or in the layer's device's.
struct Matrix {
  void* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 1;
  std::ptrdiff_t row_stride = 1;  ///< Strides count elements, and may be 0 or negative.
  std::ptrdiff_t column_stride = 0;
  bool is_double = false;
  bool is_on_device = false;
};

/// `centers` has two columns and a row for each bump. The others have that many rows, or one for
/// all bumps. Two columns of radii make the bumps elliptical. Angles are in degrees.
struct BumpArrays {
  Matrix centers, amplitudes, radii, angles;
  Point origin{};  ///< The centers are given from here, so that floats can hold those far from 0.
};

/// It is a cudaStream_t. Without one, a call uses the default stream and waits for it.
using StreamHandle = std::optional<std::uintptr_t>;

/// The caller vouches for the shapes, and that outputs are floats with no gaps between them. A
/// value that is not finite, or a radius that is not above 0, throws std::invalid_argument. Calls
/// keep no state, so a pull-back may follow any number of other calls. One thread may call at a
/// time.
class ArrayLayer {
 public:
  virtual ~ArrayLayer() = default;

  virtual void forward(const BumpArrays& bumps, const Matrix& heights, StreamHandle stream) = 0;
  /// `gradient` has the shapes of `bumps`, so a row that serves all bumps gets their sum.
  virtual void pull_back(const BumpArrays& bumps, const Matrix& height_gradient,
                         const BumpArrays& gradient, StreamHandle stream) = 0;
};

/// A model whose displacements are heights.
struct ArrayModel : FieldModel {
  /// It gives the caller's index of each point, and is empty if the points keep their order.
  std::vector<Index> order;

  /// Points that were rounded to `precision`, a share of their size, still count as a grid. Throws
  /// std::invalid_argument.
  ArrayModel(std::span<const Point> given, FieldShape field_shape, double precision);
};

/// The first bump or point that a layer cannot compute with. Adding two gives the earlier.
struct ArrayFault {
  enum Cause : Index { kCenter, kAmplitude, kRadius, kAngle, kCap, kFar, kHeightGradient, kNone };

  Index cause = kNone;
  Index row = 0;

  BUMPFIT_INLINE ArrayFault& operator+=(const ArrayFault& other) {
    if (other.cause < cause || (other.cause == cause && other.row < row)) *this = other;
    return *this;
  }
  /// Throws std::invalid_argument if there is a fault.
  void raise() const;
};

}  // namespace bumpfit
