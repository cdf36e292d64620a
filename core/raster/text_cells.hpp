// Cutting the lines of a text matrix into cells, and reading a cell as a number.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace bumpfit {

using Cells = std::vector<std::string_view>;

/// Trimmed, and without their quotes. The delimiter ' ' stands for any run of blanks.
Cells split_cells(std::string_view line, char delimiter);

/// The delimiter under which the most of this line reads as numbers.
char guess_delimiter(std::string_view line);

/// An empty cell, or a program's word for one, such as NaN or #N/A.
bool is_missing(std::string_view cell);

/// The cell under this decimal mark. The other mark may separate thousands.
std::optional<double> cell_number(std::string_view cell, char decimal_mark);

/// Neither missing nor a number under any decimal mark.
bool is_text(std::string_view cell);

}  // namespace bumpfit
