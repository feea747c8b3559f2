package variables

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestCheck(t *testing.T) {
	for name, want := range map[string]string{
		"RECONSIM":              "",
		"RECONSIM_RUNS":         "",
		"RECONSIM_EXEC":         "",
		"RECONSIM_VERSION":      "",
		"RECONSIM_SERVICE_HOST": "",
		"RECONSIM_PORT_80_TCP":  "",
		"RECONSIM_RUN":          "RECONSIM_RUN is not a variable that you can set; did you mean RECONSIM_RUNS?",
		"RECONSIM_INPROCESS":    "did you mean RECONSIM_IN_PROCESS?",
		"RECONSIM_WORKER":       "did you mean RECONSIM_WORKERS?",
		"RECONSIM_ITERATIONS":   "one of SEED, RUNS, ",
	} {
		t.Run(name, func(t *testing.T) {
			if t.Setenv(name, "2"); want == "" {
				NewWithT(t).Expect(Check()).To(Succeed())
			} else {
				NewWithT(t).Expect(Check()).To(MatchError(ContainSubstring(want)))
			}
		})
	}
}
