// These functions cut a text matrix or table into lines and cells, and read cells as numbers.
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

/// Returns the lines that are neither blank nor comments.
std::vector<Line> content_lines(std::string_view text);

/// Returns the line of the second half with the most digits, which is a row and not a title.
/// `lines` must not be empty.
Line typical_line(std::span<const Line> lines);

/// The cells come trimmed and unquoted. The delimiter ' ' stands for any run of blanks.
Cells split_cells(std::string_view line, char delimiter);

/// Returns the delimiter under which the most of this line reads as numbers.
char guess_delimiter(std::string_view line);

/// A cell is missing if it is empty or holds a program's word for that, such as NaN or #N/A.
bool is_missing(std::string_view cell);

/// Reads the cell with this decimal mark. The other mark may separate thousands.
std::optional<double> cell_number(std::string_view cell, char decimal_mark);

/// Reads a number of a format that has no separators of thousands, so that a comma is decimal.
std::optional<double> number_with_either_mark(std::string_view word);

/// Returns the number in column k of a row, or NaN if it is missing. Throws InputError.
double read_cell(const Cells& cells, std::size_t k, char decimal_mark, const Line& row,
                 const std::filesystem::path& file);

/// A cell is text if it is neither missing nor a number with either decimal mark.
bool is_text(std::string_view cell);

/// A failed number is an infinity or a spreadsheet's error, such as #DIV/0!.
bool is_failed_number(std::string_view cell);

/// Tells whether the cell is a spreadsheet's label for a sum or a mean.
bool is_total(std::string_view cell);
/// Throws InputError if this cell of a row is such a label.
void refuse_total(std::string_view cell, const Line& row, const std::filesystem::path& file);

/// One cell that reads only one way decides. If all read both ways, as 1,234 does, a point counts
/// as decimal unless semicolons hint at a locale where it is not. Throws InputError.
char find_decimal_mark(std::span<const Line> lines, char delimiter,
                       const std::filesystem::path& file);

}  // namespace bumpfit
