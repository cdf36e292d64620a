#pragma once

#include <string>

#include "core/io/files/text_cells.hpp"

namespace bumpfit {

/// Reads text with one record on each row, such as a list of points or of centers. The text must
/// outlive the table. Failures throw InputError.
class TextTable {
 public:
  TextTable(std::string_view text, std::filesystem::path file, std::optional<char> decimal_mark);

  /// The names are in lower case, without their units. A table with no header has none.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::optional<std::size_t> column(std::string_view name) const;
  /// Returns the unit that the header gives a column, as in "z (um)" or "z_um", or nothing.
  [[nodiscard]] std::string unit(std::size_t column) const {
    return column < units_.size() ? units_[column] : "";
  }
  /// Tells whether the columns x and y are headed as longitude and latitude.
  [[nodiscard]] bool is_geographic() const { return is_geographic_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] const std::vector<Line>& rows() const { return rows_; }

  /// Returns the numbers in these columns of a row, with NaN for a missing cell.
  [[nodiscard]] std::vector<double> read(const Line& row,
                                         std::span<const std::size_t> columns) const;

 private:
  std::filesystem::path file_;
  std::vector<Line> rows_;
  std::vector<std::string> names_, units_;
  bool is_geographic_ = false;
  std::size_t width_ = 0;
  char delimiter_ = ',';
  char decimal_mark_ = '.';
};

/// Tells whether one of the first lines names the columns x and y.
bool names_coordinates(std::string_view text);

/// Tells whether the unit is a spelling of degrees.
bool is_degrees(std::string_view unit);

}  // namespace bumpfit
