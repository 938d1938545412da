package geminicli

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/joho/godotenv"

	"failshut/internal/hosts"
)

// dotenv returns what Gemini adds to its environment from the nearest .env file, as NAME=value.
func dotenv(env hosts.Env) []string {
	dirs := []string{env.Start()}
	for dir := env.Start(); dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	for _, dir := range append(dirs, filepath.Dir(UserFolder(env))) {
		for _, path := range []string{filepath.Join(dir, folder, ".env"), filepath.Join(dir, ".env")} {
			data, _, err := hosts.ReadFile(path)
			if err != nil {
				continue
			}
			values, _ := godotenv.UnmarshalBytes(data) // the lines before a bad one still count
			var vars []string
			for _, name := range slices.Sorted(maps.Keys(values)) {
				if _, set := env.Lookup(name); !set {
					vars = append(vars, name+"="+values[name])
				}
			}
			return vars
		}
	}
	return nil
}
