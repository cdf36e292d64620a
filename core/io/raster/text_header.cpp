#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/text.hpp"
#include "core/base/unit_names.hpp"
#include "core/io/files/text_cells.hpp"
#include "core/io/files/unsettled.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

/// The numbers of a line, its unit of length if it has one, and its other words in lower case.
struct Statement {
  std::vector<double> numbers;
  std::optional<double> metres;
  std::string words;
};

Statement statement_of(std::string_view line) {
  Statement statement;
  std::string spaced(line);
  for (std::size_t i = 0; i < spaced.size(); ++i) {
    const bool is_decimal =
        spaced[i] == ',' && i > 0 && is_digit(spaced[i - 1]) && is_digit(spaced[i + 1]);
    if (is_decimal) spaced[i] = '.';
    if (std::string_view("#%:=,;|()[]\"/").find(spaced[i]) != std::string_view::npos)
      spaced[i] = ' ';
  }
  const Cells cells = split_cells(spaced, ' ');
  for (std::size_t k = 0; k < cells.size(); ++k) {
    std::string_view word = cells[k];
    // A unit or a second size may cling to a number, as in 5x5um.
    while (!word.empty() && is_digit(word[0])) {
      const std::size_t end = std::min(word.find_first_not_of("0123456789.eE+-"), word.size());
      if (const auto number = parse_number(word.substr(0, end)))
        statement.numbers.push_back(*number);
      word.remove_prefix(end + (word.substr(end).starts_with('x') ? 1 : 0));
    }
    // These two are far more often a word and a time of day.
    const bool is_prose = (word == "in" && k + 1 < cells.size()) || lowered(word) == "pm";
    if (const auto metres = metres_in(word); metres && !is_prose) {
      statement.metres = metres;
    } else if (!word.empty()) {
      statement.words += (statement.words.empty() ? "" : " ") + lowered(word);
    }
  }
  std::ranges::replace_if(
      statement.words, [](char c) { return c == '-' || c == '_'; }, ' ');
  return statement;
}

bool mentions(const Statement& statement, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return statement.words.find(word) != std::string::npos;
  });
}

}  // namespace

void read_text_header(std::string_view lines, const std::filesystem::path& file,
                      const RasterOptions& options, Raster& raster) {
  std::optional<Statement> width;
  std::optional<Statement> height;
  std::optional<Line> doubt;
  std::size_t lengths = 0;
  for (std::size_t number = 1; !lines.empty(); ++number) {
    const std::string_view line = trimmed(take_line(lines));
    const Statement statement = statement_of(line);
    if (statement.numbers.empty()) {
      const bool names_unit = std::ranges::any_of(
          std::array{"value unit", "z unit", "zunit", "height unit"},
          [&](const char* words) { return statement.words.starts_with(words); });
      const std::size_t mark = line.find_first_of(":=");
      if (!names_unit || options.units) continue;
      std::string_view unit = mark == std::string_view::npos ? "" : line.substr(mark + 1);
      unit = trimmed(unit.substr(0, unit.find_first_of(",;\"")));
      raster.metadata.units.height =
          statement.metres || unit.empty() ? statement.metres : stated_metres(unit, file);
      continue;
    }
    if (statement.metres && statement.numbers.size() == 1 && statement.numbers[0] > 0) {
      if (statement.words == "width") width = statement;
      if (statement.words == "height") height = statement;
    }
    if (statement.metres) lengths += statement.numbers.size();
    const bool states_size =
        mentions(statement, {"spacing", "pitch", "pixel size", "cell size", "cellsize", "scan size",
                             "x length", "xlength", "x range", "xrange"}) ||
        (statement.metres && (lengths > 1 || mentions(statement, {"width", "size", "resolution",
                                                                  "pixel", "step", "dx"})));
    if (states_size && !doubt) doubt = {number, line};
  }
  if (raster.placement) {
    if (width) raster.metadata.units.plane = width->metres;
  } else if (width && height) {
    // The size is that of all the pixels, whose middles are the samples.
    const double depth =
        height->numbers[0] * unit_factor(height->metres.value(), width->metres.value());
    raster.placement = {{},
                        {width->numbers[0] / static_cast<double>(raster.columns),
                         depth / static_cast<double>(raster.rows)}};
    raster.metadata.units.plane = width->metres;
    raster.metadata.lacks_origin = true;
  } else if (doubt && options.needs_size) {
    throw UnsettledError(
        Setting::kSpacing, file, doubt->number,
        fmt::format(
            R"({} seems to state a size, in words that are not known; give the distance )"
            R"(between samples as "spacing", and with "scale" put the heights in that unit)",
            in_quotes(doubt->text)));
  } else if (doubt && options.spacing && raster.metadata.units.height) {
    // The config's spacing replaces this guess, which only shows what unit that spacing is in.
    const Statement size = statement_of(doubt->text);
    if (!size.metres || !(size.numbers[0] > 0)) return;
    const bool is_step =
        mentions(size, {"spacing", "pitch", "pixel", "cell", "step", "dx", "resolution"});
    const double step = size.numbers[0] / (is_step ? 1 : static_cast<double>(raster.columns));
    raster.placement = {{}, {step, step}};
    raster.metadata.units.plane = size.metres;
    raster.metadata.lacks_origin = true;
  }
}

}  // namespace bumpfit
