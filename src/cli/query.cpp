#include "query/query.h"

#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "base/status_line.h"
#include "cli/commands.h"
#include "cli/report_request.h"
#include "render/renderer.h"

namespace accelkit {
namespace {

// Those of `report`, without the ones that choose reports and their units.
std::vector<Option> query_options(ReportRequest& request) {
  std::vector<Option> options = request.options();
  std::erase_if(options, [](const Option& option) {
    return option.letter == 'r' || std::string_view(option.name) == "timeunit";
  });
  std::ranges::find(options, 'f', &Option::letter)->help =
      "column, table, csv, tsv, json, markdown or html";
  std::ranges::find(options, 'o', &Option::letter)->help =
      "FILE.csv (or .html, .json, .md, .tsv, .txt); BASE, for\nBASE_query.csv; `.`, beside the "
      "trace; @COMMAND";
  return options;
}

ReportTask only_output(const ReportRequest& request, const Arguments& paths) {
  if (request.formats.size() > 1 || request.outputs.size() > 1)
    throw UsageError("a query has one result, so it takes one -f and one -o");
  const ReportTask task =
      request.output_task({"query", request.formats.empty() ? "" : request.formats[0],
                           request.outputs.empty() ? "" : request.outputs[0]},
                          paths, {.exact_numbers = true});
  if (task.destination.exists() && !request.overwrite)
    throw Error("{} exists; give -o another name, or add --force-overwrite", task.destination.name);
  return task;
}

void print_schema(const ReportRequest& request, const Arguments& tables) {
  if (!request.outputs.empty()) throw UsageError("--schema writes to stdout, and takes no -o");
  const Document schema = describe_tables(tables);
  const Format format = parse_format(request.formats.empty() ? "" : request.formats[0], {});
  Destination().write([&](Output& output) {
    Renderer renderer({format, output, true, true});
    renderer.write(schema);
    renderer.finish();
  });
}

}  // namespace

int query_command(const Arguments& arguments) {
  ReportRequest request;
  bool wants_schema = false;
  CommandLine command_line{
      "accelkit query [OPTIONS] SQL TRACE...\naccelkit query --schema [TABLE...]",
      "Runs one SELECT, in SQLite's dialect, over captures and any vendor's traces.\n"
      "Times are nanoseconds. The table `work` has every kernel, copy and fill, as in:\n"
      "  select name, count(*), sum(duration) as ns from work group by name order by ns desc",
      query_options(request)};
  command_line.options.push_back(
      {0, "schema", nullptr, "list the tables and their columns", store(wants_schema)});
  const Arguments operands = parse(command_line, arguments);
  if (wants_schema) {
    print_schema(request, operands);
    return 0;
  }
  std::error_code ignored;
  if (operands.size() < 2 || std::filesystem::exists(operands[0], ignored))
    throw UsageError("query needs SQL and then a trace: accelkit query 'select * from work' TRACE");
  const Arguments paths(operands.begin() + 1, operands.end());
  const ReportTask task = only_output(request, paths);

  const QueryInput input{request.open_jobs(paths), request.report_options};
  allow_stages(!request.quiet);
  const Document result{.tables = {run_query(operands[0], input)}};
  const bool is_file = task.destination.kind == Destination::Kind::file;
  const bool is_page = task.format.layout == Layout::html;
  size_t rows = 0;
  task.destination.write([&](Output& output) {
    Renderer renderer({task.format, output, is_page, false, subject_of(input.jobs[0].source)});
    rows = renderer.write(result);
    // A file or a page will be read without our stderr.
    if (is_file || is_page) renderer.write_warnings(input.warnings->list());
    renderer.finish();
  });
  if (!request.quiet && rows == 0) tell("the query has no rows");
  if (!request.quiet && is_file) tell("wrote " + task.destination.name);
  input.warnings->tell_all();
  return 0;
}

}  // namespace accelkit
