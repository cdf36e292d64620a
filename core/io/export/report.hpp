// report.json, and the tables for spreadsheets.
#pragma once

#include "core/inspect/verify.hpp"
#include "core/io/export/exports.hpp"
#include "core/solve/solve.hpp"

namespace bumpfit {

std::string report_json(const Design& design, const Result& result,
                        const std::optional<Verification>& checked, const ExportFigures& figures,
                        const Notes& notes, double total_seconds);

void write_history(const Problem& problem, const Solution& solution, OutputFile& out);

/// A config can read this table again. Caps get their radius of curvature, their focal length if
/// the optics are known, and what their report has.
void write_bump_table(const Design& design, const Result& result, OutputFile& out);

void add_scores(Json& entry, const LossCheck& check);

}  // namespace bumpfit
