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

/** Of those, these keep the rows that were there. */
export const MORE = /more|mehr|weitere|plus|más|mais|altr[io]|meer|ещ[её]|もっと|さらに|更多|더/iu;

const OTHER_WORDS = [
  'save|add|new|create|edit|delete|remove|clear|reset|cancel|close|ok|done|finish|submit|send|apply|update|refresh|reload',
  'export|import|download|upload|print|copy|share|select|filter|sort|search|order|pay|buy|checkout|confirm|approve|reject',
  'back|top|help|run|invite|speichern|hinzufügen|löschen|abbrechen|schließen|enregistrer|ajouter|supprimer|annuler|fermer',
  'guardar|añadir|agregar|eliminar|cancelar|cerrar|salvar|adicionar|salva|aggiungi|elimina|annulla|сохранить|удалить',
];
/** A control under the rows with such a name brings no more of them. */
export const OTHER_ACTION = new RegExp(
  String.raw`(?<!\p{L})(${OTHER_WORDS.join('|')})(?!\p{L})|保存|追加|添加|削除|删除|取消`,
  'iu',
);

const LATER_ADDRESS = [
  String.raw`[?&/](pg|page|paged|seite|pagina|page_?(no|num|number))[=/-](?!0*[01]\b)\d{1,4}([&/#.]|$)`,
  String.raw`[?&](offset|skip|start|pos)=[1-9]\d{0,5}([&#]|$)`,
  '[?&](cursor|starting_after|page_?token)=[^&#]',
];

/** `p` and `after` as often name a post or a date, so they count only where there is known to be a pager. */
export function isLaterAddress(url: string, hasPager: boolean): boolean {
  const withPager = /[?&](p=(?![01]\b)\d{1,2}([&#]|$)|after=(?!\d{4}-)[^&#])/i;
  return new RegExp(LATER_ADDRESS.join('|'), 'i').test(url) || (hasPager && withPager.test(url));
}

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
