import type { Observation } from '../../protocol/observation.ts';

const SIGN_IN =
  /(?<!\p{L})((log|sign) ?(in|on)|anmelden|einloggen|connexion|se connecter|iniciar sesión|entrar|accedi|inloggen|zaloguj|giriş|войти)(?!\p{L})|ログイン|登录|登入|로그인/iu;
/** An element's states follow its name and value, which are quoted. */
const PASSWORD_FIELD = /\] textbox(?: (?:value=)?"(?:[^"\\]|\\.)*")* \([^()]*\bpassword\b/;

export function isSignInButton(name: string): boolean {
  return SIGN_IN.test(name);
}

/** A computer names a sign-in page as an obstacle only if it has a saved login for that site. */
export function showsSignInForm({ obstacle, text, elements }: Observation): boolean {
  if (obstacle?.kind === 'sign_in' || obstacle?.kind === 'login_expired') return true;
  return PASSWORD_FIELD.test(text) && elements.some(({ role, name }) => role === 'button' && isSignInButton(name));
}
