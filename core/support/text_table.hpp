// A text file with a record on each row, such as a list of points or of centers.
#pragma once

#include <string>

#include "core/support/text_cells.hpp"

namespace bumpfit {

/// Keeps a reference to the text. Failures throw InputError.
class TextTable {
 public:
  TextTable(std::string_view text, std::filesystem::path file, std::optional<char> decimal_mark);

  /// In lower case and without units in brackets; none if there is no header.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::optional<std::size_t> column(std::string_view name) const;
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] const std::vector<Line>& rows() const { return rows_; }

  /// The numbers in some of a row's columns; NaN for an empty cell.
  [[nodiscard]] std::vector<double> read(const Line& row,
                                         std::span<const std::size_t> columns) const;

 private:
  std::filesystem::path file_;
  std::vector<Line> rows_;
  std::vector<std::string> names_;
  std::size_t width_ = 0;
  char delimiter_ = ',';
  char decimal_mark_ = '.';
};

/// Whether one of its first lines names the columns x and y.
bool names_coordinates(std::string_view text);

}  // namespace bumpfit
