// Layers on arrays that another framework owns, and the model of the one that the field makes.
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

/// It is a cudaStream_t. Without one, a call uses the default stream and waits for it.
using StreamHandle = std::optional<std::uintptr_t>;

using Matrices = std::span<const Matrix>;

struct ArrayCall {
  Matrices inputs;
  StreamHandle stream{};
  Point origin{};  ///< Centers are given from here, so that floats can hold those far from 0.
};

/// A differentiable function of arrays. The caller vouches for the shapes, and that outputs are
/// floats with no gaps between them. A value that is not finite, or a radius that is not above 0,
/// throws std::invalid_argument. Calls keep no state, so a pull-back may follow any number of other
/// calls. One thread may call at a time.
class ArrayLayer {
 public:
  virtual ~ArrayLayer() = default;

  virtual void forward(const ArrayCall& call, Matrices outputs) = 0;
  /// Takes the gradient by each output, and writes that by each input, in its shape.
  virtual void pull_back(const ArrayCall& call, Matrices by_outputs, Matrices by_inputs) = 0;
};

/// The inputs of the field's layer. The centers have two columns and a row for each bump. The next
/// three have that many rows, or one for all bumps, which gets the sum of their gradients. Two
/// columns of radii make the bumps elliptical, and angles are in degrees. A fifth may follow: the
/// conics of conic caps, with rows as the others have, or else a table that replaces the profile.
/// The outputs are the heights and, if they are wanted, their slopes.
enum FieldInput : std::size_t { kCenters, kAmplitudes, kRadii, kAngles, kFifth, kFieldInputs };

/// A model whose displacements are heights.
struct LayerModel : FieldModel {
  /// It gives the caller's index of each point, and is empty if the points keep their order.
  std::vector<Index> order;

  /// Points that were rounded to `precision`, a share of their size, still count as a grid. Throws
  /// std::invalid_argument.
  LayerModel(std::span<const Point> given, FieldShape field_shape, double precision);
};

/// The first bump or point that a layer cannot compute with. Adding two gives the earlier.
struct ArrayFault {
  enum Cause : Index {
    kCenter,
    kAmplitude,
    kRadius,
    kAngle,
    kConicValue,
    kCap,
    kSteepConic,
    kFar,
    kValue,
    kNone
  };

  Index cause = kNone;
  Index row = 0;

  BUMPFIT_INLINE ArrayFault& operator+=(const ArrayFault& other) {
    if (other.cause < cause || (other.cause == cause && other.row < row)) *this = other;
    return *this;
  }
  /// Throws std::invalid_argument if there is a fault. A kValue lies in the array of this name.
  void raise(const char* name) const;
};

}  // namespace bumpfit
