// The colours that toPixels gives to numbers.
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { suggestion } from '../core/options.js';
import { fromBytes } from './create.js';
import type { NDArray } from './ndarray.js';

/** Evenly spaced stops, as RRGGBB. All but gray are every fifth colour of Matplotlib's map. */
const STOPS = {
  gray: '000000ffffff',
  viridis:
    '44015446085c471063481769481d6f482475472a7a46307e453781433d844142873f48893d4e8a' +
    '3a538b38598c355e8d33638d31688e2e6d8e2c718e2a768e297b8e27808e25848e23898e218e8d' +
    '20928c1f978b1e9c891fa18821a58524aa8328ae802eb37c35b7793dbc7446c06f50c46a5ac864' +
    '65cb5e70cf577cd25089d54895d840a2da37b0dd2fbddf26cae11fd8e219e5e419f1e51dfde725',
  magma:
    '00000402020b0504160907200e0b2b140e361a104221114e29115a311165390f6e420f754a1079' +
    '52137c5a167e6219806a1c81721f81792282812581892881912b81992d80a1307eaa337db2357b' +
    'ba3878c23b75ca3e72d2426fd9466be04c67e75263ec5860f1605df4695cf7725cf97b5dfb8560' +
    'fc8e64fd9869fea16efeaa74feb47bfebd82fec68afecf92fed89afde2a3fdebacfcf4b6fcfdbf',
  inferno:
    '00000402020c0504170a072210092d160b391e0c45260c512f0a5b380962400a67490b6a510e6c' +
    '59106e61136e69166e71196e781c6d801f6c88226a902568982766a02a63a82e5fb0315bb73557' +
    'bf3952c63d4dcc4248d34743d94d3ddf5337e45a31e9612bed6925f1711ff47918f78212f98b0b' +
    'fa9407fb9d07fca60cfcb014fbba1ffac42af8cd37f6d746f4e156f2ea69f2f27df5f992fcffa4',
  plasma:
    '0d08871b068d2605912f059638049a41049d4903a05102a35901a56100a76900a87100a87801a8' +
    '8004a88707a68e0ca49511a19c179ea21d9aa82296ae2892b42e8dba3388bf3984c43e7fc9447a' +
    'cd4a76d24f71d6556dda5b69de6164e26660e66c5ce97257ed7953f07f4ff3854bf58c46f79342' +
    'f99a3efba139fca835fdaf31feb72dfebe2afdc627fcce25fbd724f8df25f6e826f3f027f0f921',
  turbo:
    '30123b36215f3b2f803f3e9c424bb54559cb4666dd4773eb4680f6458cfd4099ff38a5fb2fb2f4' +
    '27bee91fc9dd1ad4d018ddc21ae4b622ebaa2ff19b3ff68a52fa7a65fd6979fe598bff4b9cfe40' +
    'a9fb39b7f735c3f134d0ea34dbe236e5d938eecf3af5c53afaba39fdae35fea130fe932afc8423' +
    'f9751df46617ef5811e84b0ce14109d83706ce2d04c32503b71d02a916019b0f018b09027a0403',
  coolwarm:
    '3b4cc04055c8465ecf4c66d6536edd5977e35f7fe86687ed6c8ff17396f57a9df881a4fb88abfd' +
    '8fb1fe96b7ff9dbdffa3c2feaac7fdb1cbfcb7cff9bed2f6c4d5f3cad8efcfdaead5dbe5dadce0' +
    'dfdbd9e4d9d2e9d5cbedd2c3f0cdbbf2c9b4f5c4acf6bea4f7b89cf7b194f7aa8cf6a385f59c7d' +
    'f39475f08b6eed8366e97a5fe57058e16751dc5d4ad65244d0473dca3b37c32e31bb1b2cb40426',
};

export type ColorMapName = keyof typeof STOPS;

const LEVELS = 256;
const MAX_COLORS = 2 ** 16;

const made = new Map<string, Uint8ClampedArray>();

function between(stops: string): Uint8ClampedArray {
  const last = stops.length / 6 - 1;
  const at = (stop: number, channel: number) =>
    parseInt(stops.slice(6 * stop + 2 * channel).slice(0, 2), 16);
  return new Uint8ClampedArray(4 * LEVELS).map((_, i) => {
    const [place, channel] = [((i >> 2) * last) / (LEVELS - 1), i % 4];
    if (channel === 3) return 255;
    const stop = Math.min(Math.floor(place), last - 1);
    return at(stop, channel) + (place - stop) * (at(stop + 1, channel) - at(stop, channel));
  });
}

/** uint8 [colours, 4]. `rgbaOf` turns an image of one row into its pixels. */
export function colorsOf(map: unknown, rgbaOf: (colors: unknown) => NDArray): NDArray {
  if (typeof map !== 'string') {
    if (typeof map !== 'object' || map === null) refuse('a name or colours for colorMap', map);
    const colors = naming('colorMap', () => rgbaOf(map));
    if (colors.length <= MAX_COLORS) return colors;
    fail('limit', `a colour map has at most ${MAX_COLORS} colours, got ${shapeText(colors.shape)}`);
  }
  if (!Object.hasOwn(STOPS, map)) {
    fail('argument', `unknown colorMap '${map}'${suggestion(map, Object.keys(STOPS))}`);
  }
  if (!made.has(map)) made.set(map, between(STOPS[map as ColorMapName]));
  return fromBytes(made.get(map)!, { dtype: 'uint8', shape: [LEVELS, 4] });
}
