package redact

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"failshut/internal/testbed"
)

const (
	home         = "/home/dev.l"
	alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	hex          = "0123456789abcdef"
)

// made builds a secret at run time, so that none stands in the source.
func made(alphabet string, length int) string {
	random := rand.New(rand.NewPCG(uint64(length), 1))
	secret := make([]byte, length)
	for i := range secret {
		secret[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(secret)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// checkRedacts puts a secret in the place of § and expects only that to go: in plain text, in a
// payload, and in JSON that a payload quotes.
func checkRedacts(t *testing.T, pattern, secret string) {
	t.Helper()
	text, want := strings.ReplaceAll(pattern, "§", secret), strings.ReplaceAll(pattern, "§", secretMark)
	for depth := range 3 {
		if got := string(New(home).JSON([]byte(text))); got != want {
			t.Errorf("at depth %d\n got %s\nwant %s", depth, got, want)
			return
		}
		text, want = `{"text":`+quote("x\n"+text)+`}`, `{"text":`+quote("x\n"+want)+`}`
	}
}

func TestKeysAreFoundByTheirShape(t *testing.T) {
	pem := func(edge string) string { return "-----" + edge + " RSA PRIVATE KEY-----" }
	for _, secret := range []string{
		"AKIA" + made("ABCDEFGHIJKLMNOP234567", 16),
		"AKIA" + "IOSFODNN7" + "EXAMPLE",
		"ghp_" + made(alphanumeric, 36),
		"ghp_" + strings.Repeat("a", 36),
		"github_pat_" + made(alphanumeric, 22) + "_" + made(alphanumeric, 59),
		"glpat-" + made(alphanumeric, 20),
		"sk-ant-api03-" + made(alphanumeric, 93) + "AA",
		"sk-ant-" + made(alphanumeric, 24),
		"sk-proj-" + made(alphanumeric, 60),
		"sk_live_" + made(alphanumeric, 24),
		"xoxb-" + made("0123456789", 12) + "-" + made("0123456789", 13) + "-" + made(alphanumeric, 24),
		"AIza" + made(alphanumeric, 35),
		"npm_" + made(alphanumeric, 36),
		"SG." + made(alphanumeric, 22) + "." + made(alphanumeric, 43),
		"dop_v1_" + made(hex, 64),
		"shpat_" + made(hex, 32),
		"dapi" + made(hex, 32),
		"hvs." + made(alphanumeric, 95),
		"AGE-SECRET-KEY-1" + made("QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L", 58),
		"eyJ" + made(alphanumeric, 33) + ".eyJ" + made(alphanumeric, 900) + "." + made(alphanumeric, 43),
		pem("BEGIN") + "\n" + made(alphanumeric, 64) + "\n" + made(alphanumeric, 30) + "==\n" + pem("END"),
		pem("BEGIN") + "\r\nProc-Type: 4,ENCRYPTED\r\n\r\n" + made(alphanumeric, 64) + "\r\n" + pem("END"),
		pem("BEGIN") + "\n" + made(alphanumeric, 64),
	} {
		for _, pattern := range []string{"§", "echo § > out", "use('§', 1)", "https://example.com/?q=§&page=2"} {
			checkRedacts(t, pattern, secret)
		}
	}
}

func TestPasswordsAreFoundByTheirPlace(t *testing.T) {
	for pattern := range strings.SplitSeq(`PASSWORD=§ ./deploy
export DB_PASSWORD="§"; make
PGPASSWORD=§ psql -h db
DB_PASS=§
NEXT_AUTH_SECRET=§ CACHE_DB_PASSWORD=§ PAGE_ACCESS_TOKEN=§
API_KEY=§ && run
docker run -e MYSQL_ROOT_PASSWORD=§ mysql
deploy --token § --force
deploy --api-key=§ --force
deploy --password '§'
curl -u admin:§ https://example.com
curl -sS -H 'Accept: a;b' --user "admin:§" https://example.com
curl -H "Authorization: Bearer §" https://example.com
curl -H 'authorization: basic §'
curl -H 'X-Api-Key: §' https://example.com
git clone https://dev:§@example.com/repo.git
DATABASE_URL=postgres://app:§@db.example.com:5432/app
redis://:§@localhost
https://example.com/v1?access_token=§&page=2
Server=db;User Id=sa;Password=§;Encrypt=true
mysql -u root -p§ shop
sshpass -p § ssh host
http -a dev:§ example.com
npm config set //registry.example.com/:_authToken §
aws configure set aws_secret_access_key § --profile ci
docker login -u dev -p § registry
echo § | sudo -S true
openssl enc -pass pass:§ -in file
openssl rsa -passin pass:§
CREATE USER dev WITH PASSWORD '§';
machine example.com login dev password §
password: §
client_secret: §
curl -H "Authorization: §" https://example.com
htpasswd -b users dev §
password = §
const apiKey = "§";
password: str = "§"
password = """§"""
config['client_secret'] = '§'
<password>§</password>
{"user":"dev","password":"§"}
{"headers":{"Authorization":"Bearer §"}}
{"api_keys":["§"]}
{"args":["--token","§","--force"]}
{"env":[{"name":"DB_PASSWORD","value":"§"}]}`, "\n") {
		for _, secret := range []string{made(alphanumeric, 24), made(hex, 32), "hunter" + "2", "sword" + "fish", "S3cr" + "et!p@ss"} {
			checkRedacts(t, pattern, secret)
		}
	}
}

func TestRandomValuesNeedOnlyAHint(t *testing.T) {
	for _, pattern := range []string{
		"MAPS_KEY=§", `{"secrets":{"db":"§"}}`, "the token is § now", "aws configure set aws_secret_access_key §", "aws_secret_access_key = §", "token: §",
		"//registry.example.com/:_authToken=§", "https://§@example.com/repo.git", `{"auth":"§"}`, "Bearer §",
		"AccountName=a;AccountKey=§;EndpointSuffix=b", "https://example.com/blob?sv=1&sig=§", "Authorization: §",
		`headers.set("X-Auth-Token", "§")`, "ENV API_TOKEN §", "curl \\\n  -u dev:§ \\\n  https://example.com",
	} {
		checkRedacts(t, pattern, made(alphanumeric, 40))
		checkRedacts(t, pattern, made(hex, 32))
	}
	checkRedacts(t, "AWS_SECRET_ACCESS_KEY=§", made(alphanumeric, 13)+"/"+made(alphanumeric, 26))
	checkRedacts(t, "\x1b[31mPASSWORD\x1b[m\x1b[K=§", "hunter"+"2")
	checkRedacts(t, `{"passphrase":"§"}`, "correct horse "+"battery staple")
	checkRedacts(t, "curl -H 'Cookie: §' https://example.com", "theme=dark; id="+made(hex, 20))
}

func TestOrdinaryTextIsUnchanged(t *testing.T) {
	for text := range strings.SplitSeq(`rm -rf build && git commit -m "Fix the token parser"
git clone git@github.com:owner/repo.git
git checkout 3f786850e387550fdab836ed7e6dc881de23001b
ssh -p 22 deploy@host.example.com uptime
scp a.txt deploy@host.example.com:/srv
npm install lodash@4.17.21 @types/node@20.1.0-beta.rc
convert icon@2x.png out.png
docker run -u 1000:1000 -p 8080:80 app
mkdir -p build && mysql -u root -p shop
curl http://localhost:3000/@vite/client
curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" https://example.com
export API_KEY=${API_KEY:-} TOKEN=$(cat token.txt) PASSWORD="$1"
postgres://app:${DB_PASSWORD}@db/app
docker login --password-stdin < file
psql --no-password mydatabase
PASSWORD_FILE=/run/secrets/db PWD=/srv/app
token: ${{ secrets.GITHUB_TOKEN }}
token := lexer.Next()
password = input("Password: ")
password = os.environ["DB_PASSWORD"]
connect(user=user, password=password, token=self.token)
const token = await getToken(user);
if (password === confirmation) {
password: string;
password: Optional[str] = None
fetch(url, {credentials: "include", key: "user-profile-settings"})
grep -rn "password" src/ | grep -v token
pip install sk-learn-contrib-extras
echo $npm_config_registry_mirror
if line == "-----BEGIN RSA PRIVATE KEY-----" {
kubectl get secret my-app-secret-2024 -o yaml
sed -i 's/TOKEN=.*/x/' .env
cache_key: 3f786850e387550fdab836ed7e6dc881de23001b
the token expires after an hour
cat /home/dev.laptop/notes /usr/home
{"session_id":"0b5e4c1a-77d2-4e0f-9a31-5c2d8e6f4b19","tool_use_id":"toolu_01A09q90qw90lq917835lq9"}
{"max_tokens":4096,"password":{"type":"string"},"token":null,"secret":true,"key":"Enter"}
{ "a" : "\u00e9\/\ud83d\ude00\ud800", "a": 1.0E+2 }`, "\n") {
		checkRedacts(t, text, "")
	}
}

func TestAWordThatWasCutShortIsDropped(t *testing.T) {
	if got := New(home).Text("it crashed (sent ghp_a1B2…); refused"); got != "it crashed (sent …); refused" {
		t.Error(got)
	}
}

func TestExactly(t *testing.T) {
	secret := "hunter" + "22"
	for text, want := range map[string]string{
		`{"cwd":"/home/dev.l/app","transcript_path":"/home/dev.l/.claude/projects/-home-dev-l-app/1.jsonl"}`: `{"cwd":"/home/redacted/app","transcript_path":"/home/redacted/.claude/projects/-home-redacted-app/1.jsonl"}`,
		`{"a":"\/home\/dev.l\/x \u00e9", "b":"%2Fhome%2Fdev.l"}`:                                             `{"a":"/home/redacted\/x \u00e9", "b":"%2Fhome%2Fredacted"}`,
		`{"dev@example.org":1,"ops@example.org":"dev@example.org"}`:                                          `{"redacted@example.com":1,"redacted-2@example.com":"redacted@example.com"}`,
		`{"note":"try ` + secret + `","pass\u0077ord":"` + secret + `"}`:                                     `{"note":"try REDACTED","pass\u0077ord":"REDACTED"}`,
		`{"password":123456}`:                               `{"password":0}`,
		"\ufeff{\"command\":\"mail josé@example.org\"}\r\n": "\ufeff{\"command\":\"mail redacted@example.com\"}\r\n",
		`{"command":"cd /home/dev.l\nTOKEN=` + secret:       `{"command":"cd /home/redacted\nTOKEN=REDACTED`,
	} {
		if got := string(New(home).JSON([]byte(text))); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestAReasonLosesThePayloadsSecrets(t *testing.T) {
	secret, redactor := "hunter"+"22", New(home)
	redactor.JSON([]byte(`{"command":"PASSWORD=` + secret + ` make"}`))
	if got := redactor.Text("found " + secret + " in " + home); got != "found REDACTED in "+Home {
		t.Error(got)
	}
}

func TestAShortHomeIsOnlyFoundWhereAPathStarts(t *testing.T) {
	got := New("/user").Text("/user/.claude/projects/-user-app /opt/user /users --user-dir non-user")
	if want := "/home/redacted/.claude/projects/-home-redacted-app /opt/user /users --user-dir non-user"; got != want {
		t.Error(got)
	}
}

func TestRelocateTakesTheInnerFolder(t *testing.T) {
	got := Relocate([]byte(`["/home/redacted/app/a","/home/redacted/apple"]`), Move{Home, "/ci"}, Move{Home + "/app", `/a "b"`})
	if want := `["/a \"b\"/a","/ci/apple"]`; string(got) != want {
		t.Errorf("%s", got)
	}
}

func TestEveryLibraryRuleCompiles(t *testing.T) {
	rules := libraryRules()
	if len(rules) < 200 {
		t.Fatalf("only %d rules", len(rules))
	}
	for _, r := range rules {
		if found := r.find(strings.Join(r.keywords, " ")); len(r.keywords) == 0 || len(found) > 0 {
			t.Errorf("the rule for %q finds %v in its keywords", r.keywords, found)
		}
	}
}

func TestJSONKeepsItsShape(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"password", "TOKEN", "=", ": ", " ", `"`, "'", `\`, `\n`, `\u00`, `\ud83d`, "\n", "é", "😀", "<", "--", "://a:", "@", "b.org",
		home, made(alphanumeric, 20), "curl -u a:", "Cookie: a=",
	})
	testbed.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces"), "")
		payload := `{"secret":[` + quote(text) + `,` + quote(quote(text)) + `],"end":1}`
		var got struct {
			Secret []string
			End    int
		}
		redacted := New(home).JSON([]byte(payload))
		if err := json.Unmarshal(redacted, &got); err != nil || len(got.Secret) != 2 || got.End != 1 {
			t.Fatalf("%s became %s", payload, redacted)
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	for name, content := range map[string]string{
		"code":    strings.Repeat("\tif token := keys[\"name\"]; token != nil {\n\t\treturn items.count + 1\n\t}\n", 15000),
		"names":   strings.Repeat("token=", 200_000),
		"encoded": made(alphanumeric, 1<<20),
	} {
		payload := []byte(`{"content":` + quote(content) + `}`)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(payload)))
			for b.Loop() {
				New(home).JSON(payload)
			}
		})
	}
}

func TestRecordedPayloadsLoseOnlyTheHomeFolder(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/payloads/*/*/*.json")
	if len(paths) == 0 {
		t.Fatal("no recorded payloads")
	}
	for _, path := range paths {
		payload, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want := strings.NewReplacer("/home/dev", Home, "-home-dev", "-home-redacted").Replace(string(payload))
		if got := string(New("/home/dev").JSON(payload)); got != want {
			t.Errorf("%s became %s", path, got)
		}
	}
}
