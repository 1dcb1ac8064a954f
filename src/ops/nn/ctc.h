#pragma once

#include "array/ndarray.h"

namespace nd {

/// Connectionist temporal classification: for each example, minus the logarithm of the probability
/// of its labels [batch, most labels], summed over their alignments with the frames
/// [batch, most frames, classes]. Labels that cannot be aligned give infinity, and no gradient.
/// A blank of -1 is the last class.
NDArray ctc_loss(const NDArray& log_probabilities, const NDArray& frame_counts,
                 const NDArray& labels, const NDArray& label_counts, int64_t blank);

}  // namespace nd
