package monitor

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
)

// fleetData is fleet.json. The page only filters and draws it.
type fleetData struct {
	Code string `json:"code"`
	// States runs from worst to best, and the first Attention of them need it.
	States    []State     `json:"states"`
	Attention int         `json:"attention"`
	Marks     []MarkCount `json:"marks"`
	// MedianLag and LongestLag are of the sites, and History has the latter.
	MedianLag  *float64 `json:"median_lag"`
	LongestLag *float64 `json:"longest_lag"`
	History    []sample `json:"history"`
	Backlog    backlog  `json:"backlog"`
	Causes     []*Cause `json:"causes"`
	Sites      []tile   `json:"sites"`
	Tasks      []Status `json:"tasks,omitempty"`
}

// tile is as much of a Site as the map shows.
type tile struct {
	ID    string `json:"id"`
	Group string `json:"group"`
	Jobs  []cell `json:"jobs"`
}

// cell is as much of a Job.
type cell struct {
	Table   string   `json:"table"`
	State   State    `json:"state"`
	Marks   []Mark   `json:"marks"`
	Lag     *float64 `json:"lag"`
	Late    float64  `json:"late,omitempty"`
	Backlog int64    `json:"backlog,omitempty"`
	Error   string   `json:"error,omitempty"`
	Remedy  string   `json:"remedy,omitempty"`
}

func tileOf(site Site) tile {
	t := tile{ID: site.ID, Group: site.Group}
	for _, j := range site.Jobs {
		c := cell{Table: j.Table, State: j.State, Marks: j.Marks, Lag: j.LagSeconds, Late: j.LateSeconds}
		if j.Backlog != nil {
			c.Backlog = *j.Backlog
		}
		if j.State.NeedsAttention() {
			c.Error = cmp.Or(j.Error, j.Warning)
			c.Remedy = j.Remedy
		}
		t.Jobs = append(t.Jobs, c)
	}
	return t
}

// histories gives the fleet's, and a site's.
func (s *Server) histories(id string) (fleet, site []sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.history.fleet, s.history.sites[id]
}

func (s *Server) fleet(w http.ResponseWriter, r *http.Request) {
	fleet, err := s.status(r.Context())
	if err != nil {
		answer(w, err.Error())
		return
	}
	statuses := fleet.statuses()
	data := fleetData{
		Code: s.CodeHash, States: states, Attention: Paused.rank(),
		Marks: countMarks(statuses), Causes: causesOf(statuses), Sites: []tile{}, Tasks: fleet.Tasks,
	}
	data.History, _ = s.histories("")
	if lags := fleet.lags(); len(lags) > 0 {
		slices.Sort(lags)
		data.MedianLag = &lags[len(lags)/2]
		data.LongestLag = &lags[len(lags)-1]
	}
	for _, site := range fleet.Sites {
		data.Backlog.add(site)
		data.Sites = append(data.Sites, tileOf(site))
	}
	writeJSON(w, data)
}

// siteData is site.json.
type siteData struct {
	Site
	History []sample `json:"history"`
	// SQL goes by the name of the job.
	SQL map[string][]SQLFile `json:"sql"`
}

func (s *Server) site(w http.ResponseWriter, r *http.Request) {
	fleet, err := s.status(r.Context())
	if err != nil {
		answer(w, err.Error())
		return
	}
	id := r.URL.Query().Get("id")
	at := slices.IndexFunc(fleet.Sites, func(s Site) bool { return s.ID == id })
	if at < 0 {
		http.Error(w, "the deployment has no such site", http.StatusNotFound)
		return
	}
	data := siteData{Site: fleet.Sites[at], SQL: map[string][]SQLFile{}}
	_, data.History = s.histories(id)
	for _, j := range data.Jobs {
		for _, file := range SQLFiles(j.Spec) {
			if data.Localize != nil {
				file.Text = data.Localize(file.Text)
			}
			data.SQL[j.Table] = append(data.SQL[j.Table], file)
		}
	}
	writeJSON(w, data)
}

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // it fails only if the client has left
}
