// A ray for each cell of a square lattice on the top, as the kernels take them.
#pragma once

#include <span>

#include "core/optics/bench.hpp"
#include "core/optics/lattice_kernels.hpp"

namespace bumpfit {

/// A sparse matrix by rows. Only the rows that have entries are listed.
struct SparseRows {
  struct Entry {
    Index column;
    float weight;
  };
  /// Each row of a run has the entries of the one before, a column further on. A regular mesh gives
  /// long runs.
  struct Run {
    Index row, length;
    Index first, end;  ///< These are the places of the first row's entries.
  };

  std::vector<Run> runs;
  std::vector<Entry> entries;

  void append(Index row, std::span<const Entry> own);
};

/// The share of the light that a filter moves by so many places of the film.
struct FilterTap {
  int shift;
  float share;
};

constexpr std::size_t kConstantGrids = 9;

struct LatticeRays {
  GridShape cells, film;
  /// Its views are empty, and `cell_grids` holds what they stand for, in the same order. Its count
  /// is 0 if no light arrives.
  LatticeCells<float> constants;
  std::array<std::vector<float>, kConstantGrids> cell_grids;
  std::vector<float> is_inner;
  /// They go from the field's points to the nodes, and back.
  SparseRows sampling, sampling_transposed;

  std::vector<FilterTap> filter;  ///< It turns the light on the film into the image.
  int inset = 0;                  ///< No ray lands nearer than this to the film's edge.
  int margin = 0;  ///< The film has this many pixels around those that were asked for.
  RayScales scales;
  FoldCost fold{};  ///< The caller sets the weights of these two, which start at 0.
  RoughnessCost roughness{};
};

/// The image has the pixels of `size`, and is filtered by the source's size and by `smoothing`
/// along both axes. `spacing` is that of the mesh's vertices, and `area` that of the surface.
LatticeRays make_lattice_rays(const OpticalBench& bench, const MovingSurface& surface,
                              const FilmSize& size, const std::vector<double>& smoothing,
                              double area, double spacing);

}  // namespace bumpfit
