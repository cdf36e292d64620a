// How a layer reaches a caller's arrays from any executor.
#pragma once

#include <cfloat>

#include "core/base/scope_exit.hpp"
#include "core/base/transfer.hpp"
#include "core/field/array_layer.hpp"

namespace bumpfit {

/// A Matrix in the executor's memory. One of its two views is empty.
struct MatrixView {
  View<const float> floats;
  View<const double> doubles;
  std::ptrdiff_t first = 0;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t column_stride = 0;

  [[nodiscard]] BUMPFIT_INLINE bool is_empty() const { return floats.size() + doubles.size() == 0; }
  [[nodiscard]] BUMPFIT_INLINE double at(std::size_t row, std::ptrdiff_t column = 0) const {
    const std::size_t i =
        first + static_cast<std::ptrdiff_t>(row) * row_stride + column * column_stride;
    return doubles.size() > 0 ? doubles[i] : floats[i];
  }
};

BUMPFIT_INLINE bool fits_a_float(double value) { return absolute(value) <= FLT_MAX; }

/// There is an item for each row. It returns a fault if that is not finite.
struct CopyRowKernel {
  MatrixView given;
  std::size_t columns;
  View<float> copy;

  BUMPFIT_INLINE ArrayFault operator()(std::size_t row) const {
    for (std::size_t k = 0; k < columns; ++k) {
      const double value = given.at(row, static_cast<std::ptrdiff_t>(k));
      if (!fits_a_float(value)) return {ArrayFault::kValue, static_cast<Index>(row)};
      copy.set(row * columns + k, static_cast<float>(value));
    }
    return {};
  }
};

/// Arrays in the executor's own memory are used where they lie. Others are copied in and out.
template <class Exec>
class ArrayAccess {
 public:
  /// This is room on the device for one array.
  struct Slot {
    Array<Exec, float> floats, copy;
    Array<Exec, double> doubles;
  };

  explicit ArrayAccess(Exec& exec) : exec_(exec), fault_(allocate<ArrayFault>(exec, 1)) {}

  template <class Work>
  void on_stream(StreamHandle stream, const Work& work) {
    exec_.borrow_stream(stream.value_or(0));
    const ScopeExit give_back([&] { exec_.return_stream(); });
    work();
    if (!stream) exec_.wait();
  }

  MatrixView input(const Matrix& matrix, Slot& slot) {
    if (matrix.rows == 0) return {};
    const std::ptrdiff_t down = static_cast<std::ptrdiff_t>(matrix.rows - 1) * matrix.row_stride;
    const std::ptrdiff_t across =
        static_cast<std::ptrdiff_t>(matrix.columns - 1) * matrix.column_stride;
    const std::ptrdiff_t low = min_of<std::ptrdiff_t>(down, 0) + min_of<std::ptrdiff_t>(across, 0);
    const std::size_t size = std::abs(down) + std::abs(across) + 1;
    MatrixView view{{}, {}, -low, matrix.rows > 1 ? matrix.row_stride : 0, matrix.column_stride};
    if (matrix.is_double) {
      view.doubles = at_hand(matrix, low, size, slot.doubles);
    } else {
      view.floats = at_hand(matrix, low, size, slot.floats);
    }
    return view;
  }

  View<float> output(const Matrix& matrix, Slot& slot) {
    const std::size_t size = matrix.rows * matrix.columns;
    if (is_at_hand(matrix)) return {static_cast<float*>(matrix.data), size};
    slot.floats.resize(exec_, size);
    return slot.floats.view();
  }

  void deliver(const Matrix& matrix, Slot& slot) {
    if (!is_at_hand(matrix)) exec_.read(slot.floats.view(), static_cast<float*>(matrix.data));
  }

  /// Runs a kernel whose items return faults, and waits to throw the first. `name` is the array's.
  template <class Kernel>
  void check(std::size_t count, const Kernel& kernel, const char* name = "") {
    exec_.sum(count, kernel, fault_.view());
    download(exec_, fault_.view())[0].raise(name);
  }

  /// Returns a copy in floats, row after row. Throws std::invalid_argument unless all are finite.
  View<const float> checked(const char* name, const Matrix& matrix, Slot& slot) {
    slot.copy.resize(exec_, matrix.rows * matrix.columns);
    check(matrix.rows, CopyRowKernel{input(matrix, slot), matrix.columns, slot.copy.view()}, name);
    return slot.copy.view();
  }

 private:
  static bool is_at_hand(const Matrix& matrix) { return matrix.is_on_device || Exec::kIsHost; }

  template <class T>
  View<const T> at_hand(const Matrix& matrix, std::ptrdiff_t low, std::size_t size,
                        Array<Exec, T>& room) {
    const T* start = static_cast<const T*>(matrix.data) + low;
    if (is_at_hand(matrix)) return {start, size};
    room.assign(exec_, size, {start, size});
    return room.view();
  }

  Exec& exec_;
  Buffer<Exec, ArrayFault> fault_;
};

}  // namespace bumpfit
