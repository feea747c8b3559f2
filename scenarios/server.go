package scenarios

// Server is a real server on loopback that takes a remote's connections.
type Server struct {
	Protocol Protocol `json:"protocol"`
	// Address is that of a server that already runs. Without it, Command starts one for each
	// worker, on $PORT; PostgreSQL and Redis need none.
	Address string `json:"address,omitempty"`
	Command string `json:"command,omitempty"`
	// Reset undoes a run, and List prints what exists, a name on each line. Both are shell
	// commands, and both are built in for PostgreSQL and Redis, which log in as User.
	Reset    string `json:"reset,omitempty"`
	List     string `json:"list,omitempty"`
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	// Dir is where the commands run: the scenario's folder.
	Dir string `json:",omitempty"`
}

// Protocol is what a real server speaks.
type Protocol string

// The protocols.
const (
	Postgres Protocol = "postgres"
	Redis    Protocol = "redis"
	HTTP     Protocol = "http"
	GRPC     Protocol = "grpc"
)

// HasServers reports whether a remote of the scenario is a real server.
func (s *Scenario) HasServers() bool {
	for _, remote := range s.Remotes {
		if remote.Server != nil {
			return true
		}
	}
	return false
}

// Container is a rule that answers exec or logs in the containers that it matches. In Pod,
// Container and Exec, "*" stands for any text, and an empty one matches everything.
type Container struct {
	// Pod is "name" or "namespace/name".
	Pod       string `json:"pod,omitempty"`
	Container string `json:"container,omitempty"`
	// Exec is a command, with spaces between its arguments. The rule has that or Logs.
	Exec     string `json:"exec,omitempty"`
	Stdout   string `json:"stdout,omitempty"`
	Stderr   string `json:"stderr,omitempty"`
	ExitCode int    `json:"exitCode,omitempty"`
	Logs     string `json:"logs,omitempty"`
}

// ContainerCall is an exec, or with no Command a request for logs.
type ContainerCall struct {
	Namespace, Pod, Container string
	Command                   []string
	Stdin                     []byte
}

// ContainerAnswer is what a command printed and ended with. Logs are in Stdout.
type ContainerAnswer struct {
	Stdout, Stderr string
	ExitCode       int
}
