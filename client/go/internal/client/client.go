// Package client joins a profile to its key managers: it fetches keys and realm files, by
// certificate or by sign-in, and finds the key that opens a file.
package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"latte.invalid/latte/internal/envelope"
	"latte.invalid/latte/internal/fault"
	"latte.invalid/latte/internal/profile"
	"latte.invalid/latte/internal/realm"
	"latte.invalid/latte/internal/transport"
)

// Version is that of the release.
const Version = "0.2.0"

// A Client may be shared by goroutines.
type Client struct {
	*profile.Profile
	timeout time.Duration

	fixed          *credential // For a trial of files or a token that the profile does not have yet.
	poolMutex      sync.Mutex
	pool           *transport.Pool
	failover       transport.Failover
	nextRealmCheck atomic.Int64 // Unix seconds.
	partners       sync.Map     // From a *profile.Profile to its *Client.
}

// New makes a client for a profile that may still be empty. "" is the default profile, and a
// timeout of 0 means 30 seconds. warn is never called from two goroutines at once.
func New(folder string, timeout time.Duration, warn fault.Warn) (*Client, error) {
	if timeout < 0 || timeout > 24*time.Hour {
		return nil, fault.BadInput.Errorf("the timeout must be above zero and at most a day")
	}
	var mutex sync.Mutex
	p, err := profile.At(folder, func(message string) {
		mutex.Lock()
		defer mutex.Unlock()
		warn.Printf("%s", message)
	})
	if err != nil {
		return nil, err
	}
	return &Client{Profile: p, timeout: cmp.Or(timeout, 30*time.Second)}, nil
}

// Open is New for a profile that must have a realm.
func Open(folder string, timeout time.Duration, warn fault.Warn) (*Client, error) {
	c, err := New(folder, timeout, warn)
	if err != nil {
		return nil, err
	}
	if _, err := c.Realm(); err != nil {
		return nil, err
	}
	if err := c.CheckWhole(); err != nil {
		c.Warn.Printf("%v", err)
	}
	return c, nil
}

// Close drops idle connections, and erases the keys that are in memory.
func (c *Client) Close() {
	c.hangUp()
	for _, partner := range c.partners.Range {
		partner.(*Client).hangUp()
	}
	c.Profile.Close()
}

func (c *Client) hangUp() {
	c.poolMutex.Lock()
	defer c.poolMutex.Unlock()
	if c.pool != nil {
		c.pool.Close()
	}
}

// clientOf takes the profile itself, or one of its partners.
func (c *Client) clientOf(p *profile.Profile) *Client {
	if p == nil || p == c.Profile {
		return c
	}
	kept, _ := c.partners.LoadOrStore(p, &Client{Profile: p, timeout: c.timeout})
	return kept.(*Client)
}

func (c *Client) withPartners() []*Client {
	all := []*Client{c}
	for _, partner := range c.Partners() {
		all = append(all, c.clientOf(partner))
	}
	return all
}

// trying returns a client of the same profile that shows this credential.
func (c *Client) trying(held *credential) *Client {
	return &Client{Profile: c.Profile, timeout: c.timeout, fixed: held}
}

func (c *Client) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, c.timeout)
}

// Sender encrypts to the profile's realm and its partners, as they are now. It uses no network.
func (c *Client) Sender() (*envelope.Sender, error) {
	r, err := c.Realm()
	if err != nil {
		return nil, err
	}
	return &envelope.Sender{Realms: []*realm.Realm{r}, Partner: c.PartnerServing}, nil
}

// DecryptOptions are all optional.
type DecryptOptions struct {
	Name   string // Decrypts as this one of the file's recipients.
	Reason string // Decrypts under the recovery role.
	From   string // Refuses any file that this name has not signed.
}

// Decrypt is envelope.Decrypt with the profile's keys and realms.
func (c *Client) Decrypt(ctx context.Context, dst io.Writer, src io.Reader, o DecryptOptions) (*envelope.Signature, error) {
	keys, err := c.Keys(o.Name, o.Reason)
	if err != nil {
		return nil, err
	}
	return envelope.Decrypt(ctx, dst, src, envelope.DecryptOptions{
		Keys: keys, From: o.From, Warn: c.Warn,
		RealmOf: func(user string) (*realm.Realm, error) {
			sender, err := c.Sender()
			if err != nil {
				return nil, err
			}
			realms, err := sender.RealmsOf(user)
			if err != nil {
				return nil, err
			}
			return realms[0], nil
		},
		CatchUp: func(ctx context.Context, r *realm.Realm) { c.clientOf(c.PartnerOf(r)).refresh(ctx, nil) },
	})
}

// inParallel calls f for each item at once, and returns the outcomes in the items' order.
func inParallel[T, R any](items []T, f func(T) (R, error)) ([]R, []error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { results[i], errs[i] = f(item) })
	}
	group.Wait()
	return results, errs
}

// explain puts some words before an error, which may be nil.
func explain(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
