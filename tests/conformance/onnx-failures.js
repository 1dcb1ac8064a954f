const each = (failure, prefix, endings) => endings.map((ending) => [prefix + ending, failure]);

const outOfScope = (type) => ({
  reason: `${type} is out of scope`,
  error: { name: 'NdError', code: 'unsupported', message: new RegExp(type) },
});

/** The model runs, and the message says how its values differ from the recording. */
const differs = (reason, message) => ({ reason, error: { name: 'AssertionError', message } });

/** The cases of ONNX's suite that do not pass, each with its reason and its very error. */
export const ONNX_FAILURES = Object.fromEntries([
  ...each(outOfScope('ImageDecoder'), 'node/test_image_decoder_decode_', [
    'bmp_rgb',
    'jpeg_bgr',
    'jpeg_rgb',
    'png_rgb',
    'tiff_rgb',
    'webp_rgb',
  ]),
  ...each(outOfScope('TfIdfVectorizer'), 'node/test_tfidfvectorizer_tf_', [
    'batch_onlybigrams_skip0',
    'batch_onlybigrams_skip5',
    'batch_uniandbigrams_skip5',
    'onlybigrams_levelempty',
    'uniandbigrams_skip5',
  ]),
  ...each(
    differs(
      'the recording has a rounding error of 1.9e-7, beyond its atol, where we give the exact 0',
      /^y: element \d+: expected \S+e-7, got -?0$/,
    ),
    'node/test_dft_inverse',
    ['', '_opset19'],
  ),
]);
