// The words with which apps confirm and refuse, in the languages that most of them are written in. A message in another
// language is judged by its markup, and by what a recording saw.

/** Scripts without spaces have no edges to their words, so theirs are found anywhere. */
function wordsOf(spaced: string[], unspaced: string): string {
  return `(?:(?<![\\p{L}\\d])(?:${spaced.join('|')})(?![\\p{L}\\d])|${unspaced})`;
}

const DONE = wordsOf(
  [
    'saved|added|created|updated|inserted|deleted|removed|approved|submitted|sent|published|placed|received|confirmed',
    'complete|success\\w*|thanks?|welcome',
    'gespeichert|hinzugefügt|angelegt|erstellt|aktualisiert|eingefügt|gelöscht|gesendet|erfolgreich|danke',
    '(?:enregistr|ajout|cré|supprim|envoy|insér)ée?s?|succès|merci',
    '(?:guardad|añadid|cread|actualizad|eliminad|enviad|adicionad|criad|atualizad|salv)[oa]s?|éxito|sucesso|gracias',
    '(?:salvat|aggiunt|creat|aggiornat|eliminat|inviat)[oa]|grazie',
    'opgeslagen|toegevoegd|aangemaakt|bijgewerkt|verwijderd|verzonden|bedankt',
    '(?:zapisan|dodan|utworzon|usunięt|wysłan)[oyae]|kaydedildi|eklendi|silindi|başarıyla',
    '(?:сохран[её]н|добавлен|создан|обновл[её]н|удал[её]н|отправлен)[аоы]?|успешно|спасибо',
  ],
  '(?:保存|登録|追加|作成|更新|削除|送信|完了)(?:し|され)ました|(?<![不未])成功|已(?:保存|添加|创建|更新|删除|提交)|(?:저장|등록|추가|삭제|완료)되었습니다',
);
const NOT = "not|\\w+n['’]t|never|no|0|nothing|nicht|keine?|pas|aucune?|não|non|niet|geen|nie|не";
const UNDONE = new RegExp(`(?<![\\p{L}\\d.,])(?:${NOT}) (?:\\p{L}+ ){0,3}${DONE}(?: ${DONE})*`, 'giu');
const FAULT = new RegExp(
  `(?<!\\b(?:no|0|without|ohne|keine|sans|sin|sem|senza) )${wordsOf(
    [
      "errors?|failed|invalid|denied|refused|rejected|duplicate|unable to|cannot|can['’]t|could ?n[o'’]t",
      'not (?:be )?(?:allowed|valid|found)|already (?:exists|taken|in use|registered)|is required|must (?:be|not|have)',
      'fehler|fehlgeschlagen|ungültig\\p{L}*|existiert bereits|erreur|invalide|échec|existe déjà',
      'inválid[oa]|ya existe|erro|já existe|errore|non valid[oa]|fout|mislukt|ongeldige?|błąd|hata|geçersiz',
      'ошибка|не удалось|уже существует',
    ],
    'エラー|失敗|できません|错误|錯誤|失败|已存在|오류|실패',
  )}`,
  'iu',
);
const ANY_DONE = new RegExp(DONE, 'iu');

/** Whether a text says that something was done. "Not saved" and "0 rows added" do not. */
export function isGoodNews(text: string): boolean {
  return ANY_DONE.test(text.replace(UNDONE, ''));
}

export function isBadNews(text: string): boolean {
  return FAULT.test(text) || (ANY_DONE.test(text) && !isGoodNews(text));
}

/** Whether a text is long enough to be a message, and not only a label or a cell. */
export function isSentence(text: string): boolean {
  const unspaced = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]{6}/u;
  return (text.match(/\p{L}{2,}/gu)?.length ?? 0) >= (/[.!]$/.test(text) ? 2 : 3) || unspaced.test(text);
}

/** A count or a time that has moved on is no news. */
export function withoutNumbers(text: string): string {
  return text.replace(/\d+/g, '0');
}
