/* The words of pagers in common languages, for pages whose markup and numbers do not tell enough. */

export const PAGE_WORD = 'page|seite|p[áa]gina|strona|sida|страница|ページ|页|頁|페이지';
export const TO_WORD = 'to|bis|à|au?|al|até|tot|do|по|до|から|至|到';

const NEXT_WORDS = [
  String.raw`next( page)?|older( \w+)?|(load|show) more( \w+)?`,
  String.raw`weiter|vor(wärts)?|(zur )?nächste[rn]?( seite)?|(mehr|weitere)( \p{L}+)? (laden|anzeigen)`,
  String.raw`(page )?suivante?|(charger|afficher|voir) plus( de \p{L}+)?`,
  String.raw`(página )?(siguiente|seguinte)|próxim[ao]( página)?|(cargar|carregar|mostrar|ver) (más|mais)( \p{L}+)?`,
  '(pagina )?successiv[ao]|avanti|(carica|mostra) altr[io]|volgende( pagina)?|meer laden|następna|далее|показать ещ[её]',
  String.raw`次へ?|次の?ページへ?|次の\d+件|(もっと|さらに)(見る|表示|読み込む)|下一[页頁]|加载更多|다음|더 ?보기`,
];
const ARROW = '[>›»→＞▶❯]';
export const NEXT_PAGE = new RegExp(`^(${NEXT_WORDS.join('|')}|${ARROW})( ?${ARROW})?$`, 'iu');

const PREVIOUS_WORDS = [
  String.raw`prev(ious)?( page)?|(go to (the )?)?previous page|newer( \w+)?|(zur )?vorherige[rn]?( seite)?`,
  '(page )?précédente?|(página )?anterior|(pagina )?precedente|vorige( pagina)?|poprzednia|предыдущая',
  String.raw`前へ|前の?ページへ?|前の\d+件|上一[页頁]|이전`,
];
const BACK_ARROW = '[<‹«←＜◀❮]';
export const PREVIOUS_PAGE = new RegExp(`^(${BACK_ARROW} ?)?(${PREVIOUS_WORDS.join('|')})$`, 'iu');
/** These mean an earlier page only inside a pager. Elsewhere they leave the list. */
export const BACK = new RegExp(`^(${BACK_ARROW} ?)?(back|zurück|indietro|назад|${BACK_ARROW})$`, 'iu');

const FAILURE_WORDS = [
  'could(n.t| not)|failed|unable to|went wrong|try again|errore?|erro',
  String.raw`fehler|fehlgeschlagen|konnten? nicht|erreur|impossible de|no se pud\w+`,
];
export const FAILURE = new RegExp(`\\b(${FAILURE_WORDS.join('|')})\\b|エラー|失敗|失败|ошибка`, 'i');
