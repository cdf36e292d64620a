// Defines run_in_lanes() for the variant of grid kernels that the including source names
// GridKernels. Highway includes this once for each instruction set.
#if defined(BUMPFIT_GRID_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BUMPFIT_GRID_LANES_INL
#undef BUMPFIT_GRID_LANES_INL
#else
#define BUMPFIT_GRID_LANES_INL
#endif

#include <bit>
#include <cstring>
#include <variant>

#include "core/base/flush_denormals.hpp"
#include "core/base/lanes-inl.hpp"
#include "core/optics/grid.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {

static_assert(2 * kLanes <= GridShape::kColumnStep);

/// Has the members of ScalarCursor, for a run of lanes. What lies scattered in memory is read and
/// written a lane at a time, which beats the gather instructions.
struct LaneCursor {
  using Number = Lanes;
  template <class T>
  using Column = std::array<T, kLanes>;

  int column, row;

  [[nodiscard]] Lanes x() const { return counting_from(static_cast<float>(column)); }
  template <class T>
  static T read(View<const T> values, std::size_t i) {
    return values.data()[i];
  }
  template <class T>
  [[nodiscard]] Lanes get(const GridView<T>& grid, int dx = 0, int dy = 0) const {
    return load(grid.values.data() + grid.place(column + dx, row + dy));
  }
  void set(const GridView<float>& grid, Lanes value) const {
    store(value, grid.values.data() + grid.place(column, row));
  }
  [[nodiscard]] std::array<Lanes, 2> get_pair(const GridView<float>& grid, int dx, int y) const {
    const float* first = grid.values.data() + grid.place(2 * column + dx, y);
    return unzip(load(first), load(first + kLanes));
  }
  void set_pair(const GridView<float>& grid, Lanes first, Lanes second) const {
    hn::StoreInterleaved2(first.raw, second.raw, FloatTag(),
                          grid.values.data() + grid.place(2 * column, row));
  }

  static void add_nine(const GridView<std::int64_t>& grid, Lanes x, Lanes y, Lanes weight,
                       const Nine<Lanes>& amounts) {
    const Column<std::int32_t> places = places_of(grid, x, y);
    Nine<Column<std::int32_t>> whole;
    for (std::size_t k = 0; k < whole.size(); ++k)
      hn::StoreU(hn::ConvertTo(IntTag(), amounts[k].raw), IntTag(), whole[k].data());
    const std::ptrdiff_t stride = grid.stride;
    for (unsigned left = lanes_with(weight); left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      std::int64_t* first = grid.values.data() + places[lane];
      for (int k = 0; k < 9; ++k) first[k / 3 * stride + k % 3] += whole[k][lane];
    }
  }

  static Nine<Lanes> get_nine(const GridView<float>& grid, Lanes x, Lanes y, Lanes weight) {
    const Column<std::int32_t> places = places_of(grid, x, y);
    std::array<std::array<float, 4 * kLanes>, 3> rows{};
    for (unsigned left = lanes_with(weight); left != 0; left &= left - 1) {
      const std::ptrdiff_t lane = std::countr_zero(left);
      const float* first = grid.values.data() + places[lane];
      for (std::ptrdiff_t j = 0; j < 3; ++j)
        std::memcpy(&rows[j][4 * lane], first + j * grid.stride, 4 * sizeof(float));
    }
    Nine<Lanes> values;
    for (std::size_t j = 0; j < 3; ++j) {
      const auto low = unzip(load(rows[j].data()), load(&rows[j][kLanes]));
      const auto high = unzip(load(&rows[j][2 * kLanes]), load(&rows[j][3 * kLanes]));
      const auto outer = unzip(low[0], high[0]);
      values[3 * j] = outer[0];
      values[3 * j + 1] = unzip(low[1], high[1])[0];
      values[3 * j + 2] = outer[1];
    }
    return values;
  }

  static float largest(Lanes value) { return hn::GetLane(hn::MaxOfLanes(FloatTag(), value.raw)); }

 private:
  template <class T>
  static Column<std::int32_t> places_of(const GridView<T>& grid, Lanes x, Lanes y) {
    Column<std::int32_t> places;
    const auto rows = hn::Mul(hn::ConvertTo(IntTag(), y.raw), hn::Set(IntTag(), grid.stride));
    hn::StoreU(
        hn::Add(rows, hn::Add(hn::ConvertTo(IntTag(), x.raw), hn::Set(IntTag(), grid.origin))),
        IntTag(), places.data());
    return places;
  }

  static unsigned lanes_with(Lanes weight) {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(FloatTag(), (Lanes() < weight).raw, bits.data());
    return bits[0] | unsigned{bits[1]} << 8U;
  }
};

template <class Kernel>
HWY_FLATTEN HWY_NOINLINE double run_kernel(const Kernel& given, int columns, int first, int end) {
  // The compiler sees that no store changes a local copy, and lifts its work out of the loops.
  const Kernel kernel = given;
  double total = 0;
  for (int row = first; row < end; ++row) {
    Lanes sum;
    for (int column = 0; column < columns; column += int{kLanes})
      sum = sum + kernel(LaneCursor{column, row});
    total += lane_sum(sum);
  }
  return total;
}

/// Runs whichever kernel the variant holds on some rows, and returns its sum.
static double run_rows(const GridKernels& kernel, int columns, std::size_t first, std::size_t end) {
  const FlushDenormals flush;
  return std::visit(
      [&](const auto& one) {
        return run_kernel(one, columns, static_cast<int>(first), static_cast<int>(end));
      },
      kernel);
}

}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(run_rows);

// NOLINTNEXTLINE(misc-definitions-in-headers): each source has a variant of its own.
double run_in_lanes(const GridShape& shape, const GridKernels& kernel) {
  const auto run = [&](std::size_t first, std::size_t end) {
    return HWY_DYNAMIC_DISPATCH(run_rows)(kernel, shape.columns, first, end);
  };
  return HostExecutor::sum_runs<double>(shape.rows, divide_up(kElementsPerTask, shape.columns),
                                        run);
}

}  // namespace bumpfit
#endif

#endif
