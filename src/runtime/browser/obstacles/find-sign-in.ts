// biome-ignore-all lint/performance/useDomNodeTextContent: only the words that a person sees count.

export type SignInStep = 'login' | 'code';

/**
 * Runs in the page, and travels as its source text. Says what the page asks for, if signing in is its purpose. If the
 * page is little more than the holder of a frame, it returns that frame, whose own page decides. It returns the
 * document to ask for another call, with the closed shadow roots that no script can find.
 */
export function findSignInStep(...closedRoots: ShadowRoot[]): SignInStep | Node | undefined {
  const SIGN_IN_WORDS = [
    '\\b(log|sign)[ -]?(in|on)\\b|anmeld|einloggen|connexion|se connecter|identifiez|iniciar sesi|inicia sesi',
    '\\bacceder|\\baccedi\\b|\\bentrar\\b|inloggen|aanmelden|logga in|logg inn|zaloguj',
    'войти|вход|ログイン|サインイン|登录|登入|로그인',
  ];
  const SIGN_IN = new RegExp(SIGN_IN_WORDS.join('|'), 'i');
  const SIGN_IN_PATH = /(^|[/_.-])(log[_-]?[io]n|sign[_-]?[io]n|sso|authorize)($|[/_.?-])/i;
  const SIGN_OUT = /^\s*((log|sign)[ -]?(out|off)|abmelden|déconnexion|cerrar sesión)\s*$/i;
  const OTHER_PURPOSE = /\b(change|update|save|reset|delete|confirm|create|register|sign[ -]?up|subscribe|add)\b/i;
  const EDGE_NAME = /(^|[\s_-])(header|masthead|navbar|nav|topbar|top-bar|sidebar|footer)($|[\s_-])/i;
  const SPARSE_CHARS = 600;
  const MAX_ELEMENTS = 3000;
  const MIN_FRAME_PX = 100;

  const isSmall = document.getElementsByTagName('*').length <= MAX_ELEMENTS;
  const isSignInAddress =
    SIGN_IN_PATH.test(location.pathname + location.hash) || /^(login|signin|sso|auth)\./.test(location.host);
  // Open shadow roots are searched too, because some sign-in forms are made of components.
  const roots: ParentNode[] = [document, ...closedRoots];
  for (const root of isSmall ? roots : [])
    for (const element of root.querySelectorAll('*')) if (element.shadowRoot) roots.push(element.shadowRoot);
  const shown = (selector: string, within: ParentNode[] = roots): HTMLElement[] =>
    within
      .flatMap((root) => [...root.querySelectorAll<HTMLElement>(selector)])
      .filter((element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true }));
  const wordsOf = (element: HTMLElement): string => element.innerText || (element as HTMLInputElement).value || '';

  function isAtEdge(field: HTMLElement): boolean {
    for (let part = field.parentElement; part && part !== document.body; part = part.parentElement) {
      if (part.matches('dialog, [role=dialog], main, [role=main]')) return false;
      if (
        part.matches('header, nav, aside, footer, [role=banner], [role=navigation]') ||
        EDGE_NAME.test(`${part.id} ${part.getAttribute('class') ?? ''}`)
      ) {
        // A split layout may have the form in a side panel, beside nothing but a picture.
        const rest = document.body.innerText.length - part.innerText.length;
        return rest > 0 && !SIGN_IN_PATH.test(location.pathname + location.hash);
      }
    }
    return false;
  }

  const BUTTONS = 'button, input[type=submit], [role=button]';
  const offersSignOut = (): boolean => shown(`a, ${BUTTONS}`).some((each) => SIGN_OUT.test(each.textContent ?? ''));

  /** A list of languages counts with all its options, though it shows only one. */
  function isSparse(): boolean {
    const listed = shown('select').reduce((sum, { innerText }) => sum + innerText.length, 0);
    return isSmall && document.body.innerText.length - listed <= SPARSE_CHARS;
  }

  function asksForCode(): boolean {
    const CODE =
      'input:is([autocomplete~=one-time-code], [name=otp i], [name*=totp i], [name*="2fa" i], [name*=mfa i])';
    return shown(CODE).length > 0 && isSparse() && !offersSignOut();
  }

  function asksForLogin(): boolean {
    const passwords = shown('input[type=password]');
    if (passwords.length === 0 && !(isSmall && (isSignInAddress || SIGN_IN.test(document.title)))) return false;
    const headings = shown('h1, h2, [role=heading]');
    const mainHeading = headings.find((each) => each.matches('h1')) ?? headings[0];
    const isNamedSo =
      SIGN_IN.test(document.title) || (mainHeading !== undefined && SIGN_IN.test(mainHeading.innerText));
    if (offersSignOut()) return false;
    const USER = 'input:is([type=text], [type=email], [type=tel], :not([type]))';

    // Some sites ask only who you are at first, or offer nothing but a button for another site's login.
    if (passwords.length === 0) {
      const users = shown(USER).filter((field) => !isAtEdge(field));
      const asksWho = users.length === 1 && /user|mail|login|identifier|account/i.test(users[0]?.outerHTML ?? '');
      const offersButton =
        users.length === 0 &&
        isSparse() &&
        shown(`a, ${BUTTONS}`).some((each) => /^\s*((log|sign) ?in|continue) (with|using|via)\b/i.test(wordsOf(each)));
      return isNamedSo && ((asksWho && (isSignInAddress || isSparse())) || offersButton);
    }

    return passwords.some((password) => {
      const form = (password as HTMLInputElement).form;
      const scope = form ? [form] : roots;
      if (shown('input[type=password]', scope).length > 1 || isAtEdge(password)) return false;
      const buttons = shown(BUTTONS, scope).map(wordsOf);
      const hasSignInButton = buttons.some((words) => SIGN_IN.test(words));
      const isNew = password.getAttribute('autocomplete')?.includes('new-password');
      if (!hasSignInButton && (isNew || buttons.some((words) => OTHER_PURPOSE.test(words)))) return false;
      if (isNamedSo || isSignInAddress) return true;
      if (password.closest('dialog:modal, [aria-modal=true]')) return hasSignInButton;
      // A box that comes before the page's own heading is in its header, whatever the markup says.
      const isAboveHeading =
        mainHeading && password.compareDocumentPosition(mainHeading) & Node.DOCUMENT_POSITION_FOLLOWING;
      return !isAboveHeading && isSparse() && (hasSignInButton || shown(USER, scope).length === 1);
    });
  }

  /** A widget with a login of its own, on a page that works, does not count. */
  function findLeadingFrame(): HTMLElement | undefined {
    const [largest] = shown('iframe, frame')
      .map((frame) => ({ frame: frame as HTMLIFrameElement, box: frame.getBoundingClientRect() }))
      .filter(({ box }) => Math.min(box.width, box.height) >= MIN_FRAME_PX)
      .sort((one, other) => other.box.width * other.box.height - one.box.width * one.box.height);
    if (!largest) return undefined;
    const { frame, box } = largest;
    const fillsWindow = box.width * box.height >= (innerWidth * innerHeight) / 2;
    // An app's menu outlives its login, while the frame beside it shows the sign-in form.
    if (fillsWindow && frame.contentDocument) return frame;
    const isInFront = frame.closest('dialog:modal, [aria-modal=true]') !== null;
    const isWanted = isSignInAddress || SIGN_IN.test(document.title) || (isSparse() && !isAtEdge(frame));
    return (fillsWindow || isInFront || isWanted) && !offersSignOut() ? frame : undefined;
  }

  if (asksForLogin()) return 'login';
  if (asksForCode()) return 'code';
  const frame = findLeadingFrame();
  if (frame || closedRoots.length > 0 || !isSmall) return frame;
  return (isSignInAddress || SIGN_IN.test(document.title) || isSparse()) && !offersSignOut() ? document : undefined;
}
