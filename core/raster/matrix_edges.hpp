// The first row and column of a text matrix, which may be labels, coordinates or heights.
#pragma once

#include "core/raster/raster.hpp"
#include "core/support/text_cells.hpp"

namespace bumpfit {

/// 0, 1, 2, ... or 1, 2, 3, ...
bool counts_up(std::span<const std::string_view> cells);

class MatrixEdges {
 public:
  /// The first line holds the corner cell.
  MatrixEdges(std::span<const Line> lines, char delimiter);

  /// Given an empty corner.
  [[nodiscard]] bool are_axes() const;
  /// Whatever the corner holds.
  [[nodiscard]] bool look_like_axes() const;
  /// Turns and places the matrix inside the axes, unless they are only labels. Throws InputError.
  bool place(Raster& raster, char decimal_mark, const std::filesystem::path& file) const;

 private:
  Cells across_, down_, last_row_;  ///< each without the first column's or row's cell
};

}  // namespace bumpfit
