#pragma once

#include <string>

#include "core/io/files/text_cells.hpp"

namespace bumpfit {

/// Reads text with one record on each row, such as a list of points or of centers. The text must
/// outlive the table. Failures throw InputError.
class TextTable {
 public:
  TextTable(std::string_view text, std::filesystem::path file, std::optional<char> decimal_mark);

  /// The names are in lower case, without units in brackets. A table with no header has none.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::optional<std::size_t> column(std::string_view name) const;
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] const std::vector<Line>& rows() const { return rows_; }

  /// Returns the numbers in these columns of a row, with NaN for a missing cell.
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

/// Tells whether one of the first lines names the columns x and y.
bool names_coordinates(std::string_view text);

}  // namespace bumpfit
