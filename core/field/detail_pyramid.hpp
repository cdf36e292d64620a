// The detail's amplitudes as the sum of a pyramid of lattices, each of which the next finer one
// represents exactly.
//
// An optimizer moves all levels at once, each by its own stiffness. That is the multilevel
// preconditioner of Bramble, Pasciak and Xu (1990), and it lets a wide shape move as fast as a
// narrow one.
#pragma once

#include <span>
#include <vector>

#include "core/base/transfer.hpp"
#include "core/field/field.hpp"

namespace bumpfit {

/// One lattice in the flat array that holds the pyramid, coarsest first.
struct DetailLevel {
  /// A border of zeros spares the kernels their tests for an edge.
  static constexpr int kBorder = 5;
  /// An optimizer takes this many amplitudes as a row.
  static constexpr int kRowSize = 16;

  std::size_t first = 0;
  int columns = 0;  ///< This counts the amplitudes.
  int rows = 0;
  bool is_ring = false;

  [[nodiscard]] BUMPFIT_INLINE std::size_t place(int x, int y) const {
    return first + static_cast<std::size_t>((y + kBorder) * (columns + 2 * kBorder) + x + kBorder);
  }
  [[nodiscard]] BUMPFIT_INLINE std::size_t count() const {
    return static_cast<std::size_t>(columns) * rows;
  }
  [[nodiscard]] std::size_t end() const {
    return divide_up(place(0, rows + kBorder), kRowSize) * kRowSize;
  }
};

/// Returns the levels, finest first.
inline std::vector<DetailLevel> detail_levels(const DetailLattice& lattice) {
  std::vector<DetailLevel> levels = {{0, lattice.columns + 3, lattice.rows + 3}};
  while (max_of(levels.back().columns, levels.back().rows) > 4)
    levels.push_back({0, levels.back().columns / 2 + 2, levels.back().rows / 2 + 2});
  for (std::size_t k = levels.size() - 1; k-- > 0;) levels[k].first = levels[k + 1].end();
  for (DetailLevel& level : levels) level.is_ring = lattice.is_ring();
  return levels;
}

namespace detail_kernels {

/// An item works on a piece of a row, which is long enough for vectors.
inline constexpr int kPiece = 16;
template <class Real>
using Piece = std::array<Real, kPiece>;

/// Deals the pieces of some rows out to items.
struct Pieces {
  int columns, rows;

  struct Place {
    int x, y, length;
  };

  [[nodiscard]] BUMPFIT_INLINE int across() const { return (columns + kPiece - 1) / kPiece; }
  [[nodiscard]] std::size_t count() const { return static_cast<std::size_t>(across()) * rows; }
  [[nodiscard]] BUMPFIT_INLINE Place at(std::size_t i) const {
    const int x = static_cast<int>(i) % across() * kPiece;
    return {x, static_cast<int>(i) / across(), min_of(kPiece, columns - x)};
  }
};

/// These two move the first `length` values of a piece. A whole piece needs no call.
template <class Real>
BUMPFIT_INLINE Piece<Real> load_piece(In<Real> from, std::size_t first, int length) {
  return length == kPiece ? from.template load<kPiece>(first)
                          : from.template load<kPiece>(first, length);
}
template <class Real>
BUMPFIT_INLINE void store_piece(View<Real> to, std::size_t first, int length,
                                const Piece<Real>& piece) {
  length == kPiece ? to.store(first, piece) : to.store(first, piece, length);
}

/// Adds a level to the next finer one.
template <class Real>
struct Refine {
  DetailLevel coarse, fine;
  View<Real> values;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    constexpr int kWidth = kPiece / 2 + 4;
    const auto [x, y, length] = Pieces{fine.columns, fine.rows}.at(i);
    const Real outer = y % 2 == 0 ? 0 : Real(0.125);
    const Real first = y % 2 == 0 ? Real(0.5) : outer;
    const auto a = values.template load<kWidth>(coarse.place(x / 2, y / 2));
    const auto b = values.template load<kWidth>(coarse.place(x / 2, y / 2 + 1));
    const auto c = values.template load<kWidth>(coarse.place(x / 2, y / 2 + 2));
    std::array<Real, kWidth> line;
    for (int k = 0; k < kWidth; ++k)
      line[k] = b[k] + (first * (a[k] - b[k]) + outer * (c[k] - b[k]));
    Piece<Real> sums = load_piece<Real>(values, fine.place(x, y), length);
    for (int k = 0; k < kPiece / 2; ++k) {
      sums[2 * k] += Real(0.5) * (line[k] + line[k + 1]);
      sums[2 * k + 1] += Real(0.125) * (line[k] + line[k + 2]) + Real(0.75) * line[k + 1];
    }
    store_piece(values, fine.place(x, y), length, sums);
  }
};

template <class Real>
struct RefineAdjoint {
  DetailLevel coarse, fine;
  View<Real> gradient;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    constexpr int kWidth = 2 * kPiece + 4;
    const auto [x, y, length] = Pieces{coarse.columns, coarse.rows}.at(i);
    std::array<Real, kWidth> line{};
    for (int j = 0; j < 5; ++j) {
      const Real weight = j == 2 ? Real(0.75) : j % 2 == 1 ? Real(0.5) : Real(0.125);
      const auto row = gradient.template load<kWidth>(fine.place(2 * x - 3, 2 * y - 3 + j));
      for (int k = 0; k < kWidth; ++k) line[k] += weight * row[k];
    }
    Piece<Real> sums;
    for (int k = 0; k < kPiece; ++k) {
      sums[k] = Real(0.125) * (line[2 * k] + line[2 * k + 4]) +
                Real(0.5) * (line[2 * k + 1] + line[2 * k + 3]) + Real(0.75) * line[2 * k + 2];
    }
    store_piece(gradient, coarse.place(x, y), length, sums);
  }
};

/// Gives the amplitudes that meet round a ring their mean. It is its own adjoint. An item is a row.
template <class Real>
struct CloseRing {
  DetailLevel level;
  View<Real> values;

  BUMPFIT_INLINE void operator()(std::size_t row) const {
    const int cells = level.columns - 3;
    const auto y = static_cast<int>(row);
    for (int first = 0; first < min_of(cells, 3); ++first) {
      Real sum = 0;
      Real count = 0;
      for (int x = first; x < level.columns; x += cells, ++count) sum += values[level.place(x, y)];
      for (int x = first; x < level.columns; x += cells) values.set(level.place(x, y), sum / count);
    }
  }
};

}  // namespace detail_kernels

template <class Exec, class Real>
void close_ring(Exec& exec, const DetailLevel& level, View<Real> pyramid) {
  if (level.is_ring) exec.for_each(level.rows, detail_kernels::CloseRing<Real>{level, pyramid});
}

/// Adds each of some levels to the next finer one, so that the first holds the amplitudes.
template <class Exec, class Real>
void collapse(Exec& exec, std::span<const DetailLevel> levels, View<Real> pyramid) {
  close_ring(exec, levels.back(), pyramid);
  for (std::size_t k = levels.size() - 1; k > 0; --k) {
    exec.for_each(detail_kernels::Pieces{levels[k - 1].columns, levels[k - 1].rows}.count(),
                  detail_kernels::Refine<Real>{levels[k], levels[k - 1], pyramid});
    close_ring(exec, levels[k - 1], pyramid);
  }
}

/// Takes the gradient by the first of some levels to all the others.
template <class Exec, class Real>
void collapse_adjoint(Exec& exec, std::span<const DetailLevel> levels, View<Real> gradient) {
  close_ring(exec, levels[0], gradient);
  for (std::size_t k = 1; k < levels.size(); ++k) {
    exec.for_each(detail_kernels::Pieces{levels[k].columns, levels[k].rows}.count(),
                  detail_kernels::RefineAdjoint<Real>{levels[k], levels[k - 1], gradient});
    close_ring(exec, levels[k], gradient);
  }
}

}  // namespace bumpfit
