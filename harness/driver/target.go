// Package driver makes targets of real drivers: it says in what environment a worker must start so
// that the right one is loaded, and there it turns programs into that driver's statistics.
//
// A driver is chosen while its libraries load, so each target has workers of its own. Loaders
// fall back in silence, to the system's Mesa or to a software renderer, and a comparison of the
// wrong driver with itself shows no change. So a worker checks what it got, and refuses to serve.
package driver

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/shaderdb/shaderdb/harness/home"
	"github.com/shaderdb/shaderdb/internal/whole"
)

// An API is a way to reach a driver. Its name is also that of the target which leaves the choice
// of driver to the environment.
type API string

// The APIs.
const (
	GL     API = "gl"
	Vulkan API = "vulkan"
)

// A Target is a driver. It is a [target.NAME] table of shaderdb.toml.
type Target struct {
	API API `toml:"api"`
	// Folder, if not empty, holds a build of Mesa, installed or not, to use in place of the system's.
	Folder string `toml:"folder"`
	// Env selects the driver and its GPU, as by a drm-shim.
	Env map[string]string `toml:"env"`
}

// Builtin returns the targets that need no definition.
func Builtin() map[string]Target {
	return map[string]Target{string(GL): {API: GL}, string(Vulkan): {API: Vulkan}}
}

// lenient are the settings under which shader-db accepts what applications get away with.
var lenient = []string{
	"allow_glsl_extension_directive_midshader", "allow_glsl_builtin_variable_redeclaration",
	"allow_glsl_120_subset_in_110", "allow_glsl_compat_shaders", "shader_precompile",
}

// Environment returns the variables that a worker needs beyond this process's. Those in extra override the target's.
func (t Target) Environment(extra []string) ([]string, error) {
	env := environment{}
	maps.Copy(env, t.Env)
	for _, setting := range extra {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	for _, name := range lenient {
		if env.get(name) == "" {
			env[name] = "true"
		}
	}
	// A cached shader has no statistics and takes no time, and a threaded context reports none.
	env["MESA_SHADER_CACHE_DISABLE"], env["GALLIUM_THREAD"], env["mesa_glthread"], env["__GL_SHADER_DISK_CACHE"] = "true", "0", "false", "0"
	if t.API == Vulkan {
		env["VK_ENABLE_PIPELINE_CACHE"], env["ANV_ENABLE_PIPELINE_CACHE"] = "false", "false"
		env.prepend("RADV_DEBUG", ",", "nocache")
	}
	if t.Folder != "" {
		if err := t.useFolder(env); err != nil {
			return nil, err
		}
	}
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		settings = append(settings, name+"="+env[name])
	}
	return settings, nil
}

// An environment lies over this process's.
type environment map[string]string

func (e environment) get(name string) string {
	if value, ok := e[name]; ok {
		return value
	}
	return os.Getenv(name)
}

func (e environment) prepend(name, separator string, items ...string) {
	if rest := e.get(name); rest != "" {
		items = append(slices.Clip(items), rest)
	}
	e[name] = strings.Join(items, separator)
}

var (
	sharedLibrary = regexp.MustCompile(`\.so(\.\d+)*$`)
	// compilers match the libraries that decide what code a driver gives.
	compilers = map[API]*regexp.Regexp{
		GL:     regexp.MustCompile(`/(libEGL_mesa\.so|libgallium[^/]*\.so|[^/]*_dri\.so)[.\d]*$`),
		Vulkan: regexp.MustCompile(`/libvulkan_[^/]*\.so$`),
	}
)

// libraries lists the shared libraries under the target's folder.
func (t Target) libraries() (paths []string, err error) {
	err = filepath.WalkDir(t.Folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (strings.HasSuffix(path, ".p") || entry.Name() == ".git"): // the first is Meson's, for objects
			return fs.SkipDir
		case !entry.IsDir() && sharedLibrary.MatchString(path):
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// useFolder leads the loaders to the folder's libraries. The manifests that a build installs name
// the prefix that it was configured for, wherever it lies now, so it gets new ones.
func (t Target) useFolder(env environment) error {
	libraries, err := t.libraries()
	if err != nil {
		return err
	}
	var folders, manifests []string
	found := false
	for _, path := range libraries {
		if dir := filepath.Dir(path); strings.ContainsAny(dir, ":;") {
			return fmt.Errorf("%s: a library's path cannot have a colon or a semicolon", dir)
		} else if !slices.Contains(folders, dir) {
			folders = append(folders, dir)
		}
		name, isCompiler := filepath.Base(path), compilers[t.API].MatchString(path)
		found = found || isCompiler || t.API == GL && name == "libEGL.so.1"
		if isCompiler && (t.API == Vulkan || name == "libEGL_mesa.so.0") {
			manifest, err := writeManifest(path)
			if err != nil {
				return err
			}
			manifests = append(manifests, manifest)
		}
	}
	if !found {
		return fmt.Errorf("%s holds no driver for %s", t.Folder, t.API)
	}
	env.prepend("LD_LIBRARY_PATH", ":", folders...)
	list := strings.Join(manifests, ":")
	if t.API == Vulkan {
		env["VK_DRIVER_FILES"], env["VK_ICD_FILENAMES"] = list, list
	} else if env["LIBGL_DRIVERS_PATH"] = strings.Join(folders, ":"); list != "" {
		env["__EGL_VENDOR_LIBRARY_FILENAMES"] = list
	}
	return nil
}

// writeManifest writes the file that introduces a library to EGL's loader or to Vulkan's.
func writeManifest(library string) (string, error) {
	dir, err := home.Dir("manifests")
	if err != nil {
		return "", err
	}
	quoted, _ := json.Marshal(library) // a string always can be
	path := filepath.Join(dir, fmt.Sprintf("%016x-%s.json", xxhash.Sum64String(library), filepath.Base(library)))
	if home.Touch(path) {
		return path, nil
	}
	const kept = 256
	home.Trim(dir, kept)
	return path, whole.WriteFile(path, fmt.Appendf(nil, `{"file_format_version": "1.0.0", "ICD": {"library_path": %s, "api_version": "1.3.0"}}`, quoted))
}

// Fingerprint identifies the target's libraries. There is none for the system's, which may change unseen.
func (t Target) Fingerprint() (uint64, bool) {
	if t.Folder == "" {
		return 0, false
	}
	libraries, err := t.libraries()
	digest := xxhash.New()
	for _, path := range libraries {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(digest, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return digest.Sum64(), err == nil
}

// checkLoaded returns an error unless this process got its driver from the target's folder.
func (t Target) checkLoaded() error {
	mappings, err := os.ReadFile("/proc/self/maps")
	if t.Folder == "" || err != nil {
		return nil // only Linux can tell
	}
	libraries, err := t.libraries()
	ours := map[string]bool{}
	for _, path := range libraries {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			ours[resolved] = true
		}
	}
	for line := range strings.Lines(string(mappings)) {
		if start := strings.IndexByte(line, '/'); start >= 0 {
			if path := strings.TrimSpace(line[start:]); compilers[t.API].MatchString(path) && !ours[path] {
				return fmt.Errorf("the driver should come from %s, but %s was loaded", t.Folder, path)
			}
		}
	}
	return err
}

var gitSuffix = regexp.MustCompile(`\(git-([0-9a-f]{7,40})\)`)

// Commit returns the abbreviated hash with which Mesa's version names its source, if it does.
func Commit(version string) string {
	if found := gitSuffix.FindStringSubmatch(version); found != nil {
		return found[1]
	}
	return ""
}
