package store

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// errBadSettings quotes nothing: in settings that cannot be read, any part may be the password.
var errBadSettings = errors.New("--db or SHADERDB_DB cannot be read; write postgres://USER:PASSWORD@HOST:PORT/DATABASE with any " +
	"@ / ? # or % in the password as %XX, or host=HOST dbname=DATABASE password='PASSWORD', and check any files that it names")

func parseSettings(settings string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(settings)
	if err != nil {
		return nil, errBadSettings
	}
	// An unescaped character cuts a password in two, and errors would show the rest as some other part.
	if _, rest, isURL := strings.Cut(settings, "://"); isURL {
		if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") && !inParameter(rest[:at]) {
			return nil, errBadSettings
		}
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 30 * time.Second // a host that is down may never answer
	}
	return config, nil
}

// inParameter reports whether the beginning of a URL ends within the value of a parameter.
func inParameter(start string) bool {
	return regexp.MustCompile(`[?&](user|\w*password|host|application_name)=[^&]*$`).MatchString(start)
}

// WithoutPassword takes the passwords out of a URL or a list of settings.
func WithoutPassword(settings string) string {
	if !strings.HasPrefix(settings, "postgres://") && !strings.HasPrefix(settings, "postgresql://") {
		return regexp.MustCompile(`(^|\s)\w*password\s*=\s*('(\\.|[^'\\])*'|(\\.|\S)*)`).ReplaceAllString(settings, "")
	}
	place, query, _ := strings.Cut(settings, "?")
	place = regexp.MustCompile(`^(\w+://[^:@/]*):[^/]*@`).ReplaceAllString(place, "$1@")
	query = regexp.MustCompile(`&\w*password=[^&]*`).ReplaceAllString("&"+query, "")
	return strings.TrimSuffix(place+"?"+strings.TrimPrefix(query, "&"), "?")
}
