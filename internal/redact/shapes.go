package redact

import "strings"

const (
	// word is one word of a shell command, whose quotes stay.
	word = `(?:"([^"]+)"|'([^']+)'|([^\s"';|&)\\-][^\s"';|&\\]*))`
	// arguments is the rest of one command.
	arguments = `\b(?:[^|;&"']|"[^"]*"|'[^']*')*?\s`
)

// ownRules cover what a scanner of source code leaves out: passwords that people chose, flags of
// commands, headers and addresses.
func ownRules() []rule {
	secret := func(keywords, pattern string, accept func(string) bool) rule {
		return rule{strings.Split(keywords, "|"), matching(pattern, credential, accept)}
	}
	// Services change their keys' lengths more often than their prefixes.
	const prefixes = "sk-|sk_live_|sk_test_|rk_live_|whsec_|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|xoxb-|xoxp-|" +
		"xoxa-|xapp-|npm_|pypi-|hf_|gsk_|xai-|tskey-|dckr_pat_|sbp_|gocspx-|aiza|ya29."
	return []rule{
		{nameKeywords, assignments},
		secret(prefixes, `(?:^|[^\w-])((?i:`+strings.ReplaceAll(prefixes, ".", `\.`)+`)[\w-]{16,})`, isOpaque),
		secret("akia|asia", `\b(A[KS]IA[A-Z0-9]{16})\b`, isLiteral),
		secret("eyj", `\b(eyJ[\w-]{8,}\.eyJ[\w-]+\.[\w-]*)`, isLiteral),
		secret("hooks|telegram", `https://(?:hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot)([\w:/-]{16,})`, isOpaque),

		secret("://", `://[^\s/:"']*:([^\s/"']+|[^\s/"'\d][^\s@"']*)@[\w\[$]`, isLiteral),
		secret("://", `://([\w.~%+=-]{16,})(?::|:x-oauth-basic)?@`, isOpaque),
		secret("@tcp(", `\w:([^\s"']+)@tcp\(`, isLiteral),

		secret("authorization", `(?i)authorization["'\]]*\s*[:=,]\s*["']?(?:bearer|basic|token|bot|negotiate|ntlm|api-?key)\s+([^\s"'\x60\\,;]+)`, isLiteral),
		secret("authorization", `(?i)authorization:\s*[\w-]+ ([^\s"'\x60\\,;]{12,})`, isOpaque),
		secret("authorization", `(?i)authorization:\s*(?:digest|oauth) ((?:\w+=(?:\\*"[^"]*"|[^\s,"'\\]+),? ?)+)`, isLiteral),
		secret("bearer", `(?i)\bbearer\s+([\w.~+/-]{8,}=*)`, isOpaque),
		secret("cookie", `(?i)(?:cookie: *|--cookie[ =]["']?)([\w.-]+=[^"'\\]+)`, isLiteral),

		secret("curl|wget", `\b(?:curl|wget)`+arguments+`(?:-[a-zA-Z]*[uU]\s*|--(?:proxy-)?user[= ])(?:"[^":]*:([^"]+)"|'[^':]*:([^']+)'|[^\s:/]*:`+word+`|([\w-]{16,}):)`, isLiteral),
		secret("http |https ", `\bhttps? (?:[^|;&]* )?(?:-a|--auth)[= ]["']?[^\s:/]*:`+word, isLiteral),
		secret("config", `(?i)\bconfig(?:ure)? set (?:--\S+ )*\S*(?:token|password|secret|(?:access|api)_?key) +`+word, isLiteral),
		secret("mysql|mariadb", `\b(?:mysql|mariadb)\w*`+arguments+`-p`+word, isLiteral),
		secret("htpasswd", `\bhtpasswd +-\w*b\w* +\S+ +\S+ +`+word, isLiteral),
		secret("sshpass", `\bsshpass\s+-p\s*`+word, isLiteral),
		secret("login|mongo", `\b(?:(?:docker|podman|helm|oc|az)(?: registry)? login|mongo(?:sh|dump|restore)?)`+arguments+`-p\s*`+word, isLiteral),
		secret("redis-cli", `\bredis-cli`+arguments+`-a\s+`+word, isLiteral),
		secret("secret set", `\bgh secret set`+arguments+`(?:-b|--body)[= ]`+word, isLiteral),
		secret("pass:", `-pass(?:in|out)\s+pass:`+word, isLiteral),
		secret("sudo -s|-stdin|--with-token", `\b(?:echo|printf)\s+(?:-n\s+|'%s'\s+)?`+word+`\s*\|\s*(?:sudo -S|[^|;&]*--(?:password-stdin|with-token))`, isLiteral),
		secret("identified|password '", `(?i)\b(?:identified (?:with \w+ )?by|(?:with|login|encrypted|(?:user|role) \S+) password)\s+'([^']+)'`, isLiteral),
		secret("machine", `\bmachine \S+ login \S+ password `+word, isLiteral),

		{[]string{"@"}, matching(notAddress+`|([\pL\pN_][\pL\pN_.%+-]*@[\pL\pN][\pL\pN.-]*\.\pL{2,})`, address, isAddress)},
		{[]string{"://"}, matching(`://([\w.+-]+@[\w.-]+):[^\s/]+@|[?&][\w.-]+=([\w.+-]+%40[\w.-]+\.[A-Za-z]{2,})`, address, isAddress)},
	}
}

// notAddress is a login on a host: in a URL, after ssh, or before a remote path.
const notAddress = `://[^\s/?"',]*@|(?:\b|\\n)(?:ssh|sftp|mosh)(?: +-\w+(?: +[^\s@-]\S*)??)* +[\w.-]+@|[\w.-]+@[\w.-]+:[/~]`

var namedLikeAddress = lazy(`^git@|@v?\d+\.\d|@\dx\.|\.(?:service|socket|timer|target|patch|tgz|js|json)$|^redacted(?:-\d+)?@example\.com$`)

func isAddress(text string) bool { return !namedLikeAddress().MatchString(text) }

// A key that was cut short has no last line.
var privateKeyBlocks = matching(`(-----BEGIN[ A-Z0-9]*PRIVATE KEY[ A-Z]*-----`+
	`(?:[^-]*(?:-[^-]+)*-----END[ A-Z0-9]*PRIVATE KEY[ A-Z]*-----|(?:\s+[A-Za-z0-9+/=]{16,})+))`,
	credential, func(block string) bool { return keyMaterial().MatchString(block) })

var keyMaterial = lazy(`[A-Za-z0-9+/]{16}`)

func privateKeys(text string) []span {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	return privateKeyBlocks(text)
}
