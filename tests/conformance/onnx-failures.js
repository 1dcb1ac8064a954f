const each = (reason, prefix, endings) => endings.map((ending) => [prefix + ending, reason]);

/** The cases of ONNX's suite that do not pass, each with its reason. This list may only shrink. */
export const ONNX_FAILURES = Object.fromEntries([
  ...each('ImageDecoder is out of scope', 'node/test_image_decoder_decode_', [
    'bmp_rgb',
    'jpeg_bgr',
    'jpeg_rgb',
    'png_rgb',
    'tiff_rgb',
    'webp_rgb',
  ]),
  ...each('TfIdfVectorizer is out of scope', 'node/test_tfidfvectorizer_tf_', [
    'batch_onlybigrams_skip0',
    'batch_onlybigrams_skip5',
    'batch_uniandbigrams_skip5',
    'onlybigrams_levelempty',
    'uniandbigrams_skip5',
  ]),
  ...each(
    'the recording has a rounding error of 1.9e-7, beyond its atol, where we give the exact 0',
    'node/test_dft_inverse',
    ['', '_opset19'],
  ),
]);
