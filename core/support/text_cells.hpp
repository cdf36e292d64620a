// Cutting a text matrix or table into lines and cells, and reading a cell as a number.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace bumpfit {

using Cells = std::vector<std::string_view>;

struct Line {
  std::size_t number;
  std::string_view text;
};

/// Those that are neither blank nor comments.
std::vector<Line> content_lines(std::string_view text);

/// Titles are short and rows are long, so this is a row. There must be a line.
Line typical_line(std::span<const Line> lines);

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

/// An infinity, or a spreadsheet's error.
bool is_failed_number(std::string_view cell);

/// One cell that reads only one way decides. If all read both ways, as 1,234 does, a point counts
/// as decimal unless semicolons hint at a locale where it is not. Throws InputError.
char find_decimal_mark(std::span<const Line> lines, char delimiter,
                       const std::filesystem::path& file);

}  // namespace bumpfit
