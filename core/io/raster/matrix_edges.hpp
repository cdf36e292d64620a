#pragma once

#include "core/io/files/text_cells.hpp"
#include "core/io/raster/raster_file.hpp"

namespace bumpfit {

/// Tells whether the cells count 0, 1, 2, ... or 1, 2, 3, ...
bool counts_up(std::span<const std::string_view> cells);

/// Tells whether the cells are numbers that rise or fall in equal steps.
bool runs_evenly(std::span<const std::string_view> cells);

/// Judges the first row and column of a text matrix, which may be labels, coordinates or heights.
class MatrixEdges {
 public:
  /// The first line holds the corner cell.
  MatrixEdges(std::span<const Line> lines, char delimiter);

  /// Tells whether they are labels or coordinates. The corner cell must be empty.
  [[nodiscard]] bool are_axes() const;
  /// Tells whether they resemble coordinates, whatever the corner cell holds.
  [[nodiscard]] bool look_like_axes() const;
  /// Turns and places the matrix inside the axes, unless they are only labels. Throws InputError.
  bool place(Raster& raster, char decimal_mark, const std::filesystem::path& file) const;

 private:
  Cells across_, down_, second_row_, last_row_;  ///< Each leaves out its first cell.
};

}  // namespace bumpfit
