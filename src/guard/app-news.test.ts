import { expect, test } from 'vitest';
import { isBadNews, isGoodNews } from './app-news.ts';

test.each([
  'Post updated.',
  'Saved with no errors.',
  '3 added, 0 removed',
  '10 rows inserted.',
  'Der Kunde wurde gespeichert.',
  'Le client a été enregistré.',
  'Запись сохранена',
  '顧客を登録しました',
  '保存成功',
])('%s is good news', (text) => {
  expect([isGoodNews(text), isBadNews(text)]).toEqual([true, false]);
});

test.each([
  'The order was not placed.',
  "Ann wasn't successfully added",
  '0 rows inserted.',
  'Der Kunde wurde nicht gespeichert.',
  "Le client n'a pas été enregistré.",
  'No se ha guardado el cliente.',
  'Запись не сохранена',
  '登録できませんでした',
  '保存失败',
])('%s is bad news', (text) => {
  expect([isGoodNews(text), isBadNews(text)]).toEqual([false, true]);
});
