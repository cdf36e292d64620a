// Evaluates the detail at points on a regular grid, first along x and then along y. That is several
// times faster than point by point.
#pragma once

#include "core/field/detail_pyramid.hpp"
#include "core/field/lattice.hpp"

namespace bumpfit {
namespace detail_kernels {

/// A column or a row of the grid mixes four of the amplitudes', from `cell` on.
struct Taps {
  std::array<float, 4> weights;
  int cell;
};

struct GridAxis {
  View<const Taps> taps;
  View<const int> first;  ///< The lines in cell c are those from first[c] to first[c + 1].
};

/// Points that follow each other both in the field's order and along a row of the grid.
struct Strip {
  Index point;
  int x, y, length;
};

struct GridViews {
  DetailLevel level;
  GridAxis x, y;
  View<const Strip> strips;
  int stride;          ///< A row of the next two has this many values, in whole pieces.
  View<float> lines;   ///< It has the amplitudes' rows, at the grid's columns.
  View<float> raster;  ///< It has the gradient at the grid's nodes, and 0 where no point lies.

  [[nodiscard]] BUMPFIT_INLINE std::size_t place(int column, int row) const {
    return static_cast<std::size_t>(row) * stride + column;
  }
  [[nodiscard]] BUMPFIT_INLINE Pieces of_lines() const {
    return {static_cast<int>(x.taps.size()), level.rows};
  }
};

// Sums of small differences round less, and a caustic shows the last bit of a displacement.
struct SpreadAcross {
  GridViews grid;
  View<const float> amplitudes;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const auto [x, y, length] = grid.of_lines().at(i);
    Piece<float> values{};
    for (int k = 0; k < length; ++k) {
      const auto [w, cell] = grid.x.taps[x + k];
      const auto a = amplitudes.load<4>(grid.level.place(cell, y));
      values[k] = a[1] + (w[0] * (a[0] - a[1]) + w[2] * (a[2] - a[1]) + w[3] * (a[3] - a[1]));
    }
    grid.lines.store(grid.place(x, y), values);
  }
};

struct SpreadUp {
  GridViews grid;
  View<const float> base;
  View<float> displacement;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const Strip strip = grid.strips[i];
    const auto [w, cell] = grid.y.taps[strip.y];
    const auto a = grid.lines.load<kPiece>(grid.place(strip.x, cell));
    const auto b = grid.lines.load<kPiece>(grid.place(strip.x, cell + 1));
    const auto c = grid.lines.load<kPiece>(grid.place(strip.x, cell + 2));
    const auto d = grid.lines.load<kPiece>(grid.place(strip.x, cell + 3));
    Piece<float> sums = load_piece<float>(base, strip.point, strip.length);
    for (int k = 0; k < kPiece; ++k)
      sums[k] =
          (sums[k] + b[k]) + (w[0] * (a[k] - b[k]) + w[2] * (c[k] - b[k]) + w[3] * (d[k] - b[k]));
    store_piece(displacement, strip.point, strip.length, sums);
  }
};

struct ToRaster {
  GridViews grid;
  View<const float> displacement_gradient;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const Strip strip = grid.strips[i];
    store_piece(grid.raster, grid.place(strip.x, strip.y), strip.length,
                load_piece<float>(displacement_gradient, strip.point, strip.length));
  }
};

struct SpreadUpAdjoint {
  GridViews grid;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const auto [x, y, length] = grid.of_lines().at(i);
    Piece<float> sums{};
    for (int row = grid.y.first[max_of(y - 3, 0)], end = grid.y.first[y + 1]; row < end; ++row) {
      const Taps taps = grid.y.taps[row];
      const float weight = taps.weights[y - taps.cell];
      const Piece<float> values = grid.raster.load<kPiece>(grid.place(x, row));
      for (int k = 0; k < kPiece; ++k) sums[k] += weight * values[k];
    }
    grid.lines.store(grid.place(x, y), sums);
  }
};

struct SpreadAcrossAdjoint {
  GridViews grid;
  View<float> gradient;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const auto [x, y, length] = Pieces{grid.level.columns, grid.level.rows}.at(i);
    // These are the sums of the four amplitudes that reach the cell.
    Four<float> open{};
    int column = grid.x.first[max_of(x - 3, 0)];
    for (int cell = max_of(x - 3, 0); cell < x + length; ++cell) {
      for (const int end = grid.x.first[cell + 1]; column < end; ++column) {
        const Taps taps = grid.x.taps[column];
        open = open + load_four(taps.weights.data()) * grid.lines[grid.place(column, y)];
      }
      if (cell >= x) gradient.set(grid.level.place(cell, y), open[0]);
      open = Four<float>{open[1], open[2], open[3], 0};
    }
  }
};

}  // namespace detail_kernels

/// It has the calls of DetailAtPoints, but may start from any of some levels, which are the finest
/// of a pyramid. The plane must not repeat.
template <class Exec>
class DetailOnGrid {
 public:
  DetailOnGrid(Exec& exec, const FieldModel& model, std::span<const DetailLevel> levels,
               const Lattice& grid)
      : exec_(exec),
        // A strip may start in the last column, and a whole piece is read for it.
        stride_(grid.columns + detail_kernels::kPiece),
        lines_(
            upload(exec, std::vector<float>(static_cast<std::size_t>(stride_) * levels[0].rows))),
        raster_(upload(exec, std::vector<float>(static_cast<std::size_t>(stride_) * grid.rows))) {
    for (int k = 0; const DetailLevel& level : levels) {
      const auto in_cells = [&](Index i) {
        return std::ldexp(1, -k) *
               model.shape.detail.in_cells(grid.point(i, i), model.scales.origin);
      };
      levels_.push_back(
          {level,
           {exec, by_index(grid.columns, [&](Index i) { return in_cells(i).x; }), level.columns},
           {exec, by_index(grid.rows, [&](Index i) { return in_cells(i).y; }), level.rows}});
      ++k;
    }
    std::vector<detail_kernels::Strip> strips;
    for (Index i = 0; i < model.points.size(); ++i) {
      const Site node = grid.node(model.points[i]);
      if (strips.empty() || strips.back().length == detail_kernels::kPiece ||
          node.y != strips.back().y || node.x != strips.back().x + strips.back().length)
        strips.push_back({i, node.x, node.y, 0});
      ++strips.back().length;
    }
    strips_ = upload(exec, strips);
  }

  void forward(std::size_t level, View<const float> pyramid, View<const float> base,
               View<float> displacement) {
    using namespace detail_kernels;
    const GridViews grid = views(level);
    exec_.for_each(grid.of_lines().count(), SpreadAcross{grid, pyramid});
    exec_.for_each(grid.strips.size(), SpreadUp{grid, base, displacement});
  }

  void pull_back(std::size_t level, View<const float> displacement_gradient, View<float> gradient) {
    using namespace detail_kernels;
    const GridViews grid = views(level);
    exec_.for_each(grid.strips.size(), ToRaster{grid, displacement_gradient});
    exec_.for_each(grid.of_lines().count(), SpreadUpAdjoint{grid});
    exec_.for_each(Pieces{grid.level.columns, grid.level.rows}.count(),
                   SpreadAcrossAdjoint{grid, gradient});
  }

 private:
  struct AxisTables {
    Buffer<Exec, detail_kernels::Taps> taps;
    Buffer<Exec, int> first;

    /// `places` are those of the grid's lines, in cells.
    AxisTables(Exec& exec, const std::vector<double>& places, int amplitudes) {
      const auto all = mapped(places, [&](double at) {
        const int cell = floor_within(at, 0, amplitudes - 4);
        const Four<float> w = spline_weights(static_cast<float>(at - cell));
        return detail_kernels::Taps{{w[0], w[1], w[2], w[3]}, cell};
      });
      taps = upload(exec, all);
      first = upload(exec, converted<int>(group_by(all.size(), amplitudes, [&](std::size_t k) {
                                            return all[k].cell;
                                          }).first));
    }
    detail_kernels::GridAxis views() { return {taps.view(), first.view()}; }
  };

  struct Level {
    DetailLevel level;
    AxisTables x, y;
  };

  detail_kernels::GridViews views(std::size_t level) {
    Level& own = levels_.at(level);
    return {own.level, own.x.views(), own.y.views(), strips_.view(),
            stride_,   lines_.view(), raster_.view()};
  }

  Exec& exec_;
  std::vector<Level> levels_;
  int stride_;
  Buffer<Exec, float> lines_, raster_;
  Buffer<Exec, detail_kernels::Strip> strips_;
};

}  // namespace bumpfit
