#pragma once

#include "render/table_writer.h"

namespace accelkit {

// Writes documents, one after another, to one output.
class Renderer {
 public:
  explicit Renderer(const WriterSetup& setup);

  // Returns the number of rows. A table with none keeps its header only where a program reads it.
  size_t write(const Document& document);
  void write(const Page& page);
  void write_paragraph(const std::vector<std::string>& lines);
  void write_warnings(const std::vector<std::string>& lines);

  // Ends the output and flushes it.
  void finish();

 private:
  size_t write(const Table& table);

  WriterSetup setup_;
  std::unique_ptr<TableWriter> writer_;
};

}  // namespace accelkit
