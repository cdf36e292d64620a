// One page that tells a workshop what the part is, and how it is made and used.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/export/optical_instructions.hpp"
#include "core/io/export/solid_files.hpp"

namespace bumpfit {
namespace {

/// Writes whatever Markdown or HTML could take for markup as a character reference.
std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : plain_text(text)) {
    const bool is_markup = std::string_view("<>&|\\`*_[]~!$:@").find(c) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{:d};", c) : std::string(1, c);
  }
  return escaped;
}

}  // namespace

std::string part_sheet(const Design& design, const SolidFigures& solid,
                       const std::optional<Verification>& checked) {
  const std::string units = markdown_text(design.spec.units_suffix());
  std::vector<Instruction> rows;
  const auto add = [&](const std::vector<Instruction>& more) {
    for (const Instruction& row : more)
      rows.push_back({row.subject, fmt::format(fmt::runtime(row.text), units)});
  };
  for (std::size_t k = 0; const Term& term : design.problem.losses) {
    add(term.inspection.instructions);
    if (term.optics)
      add(optical_instructions(*term.optics, solid.underside, design.domain.up, "{0}"));
    if (checked) add(checked->losses[k++].instructions);
  }
  const auto add_if_absent = [&](const char* subject, const std::string& text) {
    if (std::ranges::find(rows, subject, &Instruction::subject) == rows.end())
      rows.push_back({subject, text});
  };
  const Point size = design.domain.box.size();
  const bool is_disc = design.spec.mesh.grid && design.spec.mesh.grid->is_disc;
  add_if_absent(
      "Files",
      fmt::format(
          "{}. Lengths are in {}. The shaped face points along +{}, and the other face is flat.",
          fmt::join(solid_names(design.spec.exports.solid.value()), ", "),
          !units.empty()                                     ? units.substr(1)
          : solid.step || design.spec.exports.solid->has_3mf ? "mm"
                                                             : "the mesh's own units",
          name_in(kAxisNames, design.domain.up)));
  add_if_absent("Material", "Any.");
  add_if_absent("Blank", fmt::format("{}{:.5g} × {:.5g}{}, and at least {:.4g}{} thick. The part "
                                     "is {:.4g}{} thick at its thinnest.",
                                     is_disc ? "Round, " : "", size.x, size.y, units, solid.height,
                                     units, solid.thinnest, units));
  add_if_absent("Cutter", is_finite(solid.ball_radius)
                              ? fmt::format("The design was not held to a cutter. Its tightest "
                                            "hollows have a radius of about {:.2g}{}.",
                                            solid.ball_radius, units)
                              : "Any ball, since the top has no tight hollow.");
  add_if_absent("Steepest slope", fmt::format("{:.3g} degrees.", solid.steepest_slope));
  add_if_absent("Finish", "As you choose.");

  // Any other subject follows these, in the order of the losses.
  constexpr std::array<std::string_view, 7> kOrder = {"Files",  "Material",       "Blank", "Stock",
                                                      "Cutter", "Steepest slope", "Finish"};
  std::ranges::stable_sort(
      rows, {}, [&](const Instruction& row) { return std::ranges::find(kOrder, row.subject); });
  std::vector<std::string> lines;
  for (const Instruction& row : rows) {
    std::string line = fmt::format("| {} | {} |\n", row.subject, row.text);
    if (std::ranges::find(lines, line) == lines.end()) lines.push_back(std::move(line));
  }
  return fmt::format("# Part sheet\n\n| | |\n|---|---|\n{}", fmt::join(lines, ""));
}

}  // namespace bumpfit
