#pragma once

#include "boundary.h"
#include "graph/samediff.h"

// Each fills an empty graph from files that JavaScript has put into arrays of bytes.
namespace nd::bindings {

/// `file` is a StreamedFile of web/lib/core/bindings.ts.
void import_tensorflow(SameDiff& sd, emscripten::val file, double max_iterations);
/// `external` lists `{ location, file }` for each file of external data.
void import_onnx(SameDiff& sd, emscripten::val file, emscripten::val external,
                 double max_iterations);
/// `shards` is a list of Uint8Arrays. `index` is 0 for a model that needs no checkpoint.
void import_saved_model(SameDiff& sd, Handle file, const std::string& tags,
                        const std::string& signature, Handle index, emscripten::val uncompress,
                        emscripten::val shards, double max_iterations);
/// Gives what the file says of training, and leaves the updater's arrays in the frame.
emscripten::val import_samediff(SameDiff& sd, Handle file, double max_iterations, bool any_shape);

}  // namespace nd::bindings
