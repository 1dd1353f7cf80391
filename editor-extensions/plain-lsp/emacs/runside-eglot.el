;;; runside-eglot.el --- Coding agents' runs, through Eglot  -*- lexical-binding: t -*-

;;; Commentary:

;; In a log, with point on a run ID:
;;
;;   the echo area    describes the run
;;   M-.              opens its transcript
;;   C-c C-a          opens, checks or restores it
;;   C-c C-r          picks a run by title, ID or branch
;;
;; Needs Emacs 30 or later.

;;; Code:

(require 'eglot)

(defvar-keymap runside-log-mode-map
  "C-c C-a" #'eglot-code-actions
  "C-c C-r" #'runside-pick-run)

(define-derived-mode runside-log-mode fundamental-mode "Log"
  "Major mode for logs in which runside explains run IDs."
  (setq-local eldoc-display-functions '(runside--echo-card eldoc-display-in-buffer))
  (eglot-ensure))

(defun runside--echo-card (docs interactive)
  "Echo DOCS whole, since Eglot's one line leaves out the verdict.
INTERACTIVE is as for `eldoc-display-functions'."
  (eldoc-display-in-echo-area (mapcar (lambda (doc) (list (car doc))) docs) interactive))

(add-to-list 'auto-mode-alist '("\\.log\\'" . runside-log-mode))
(add-to-list 'revert-without-query "/runside/\\(Cache/\\)?transcripts/")
(add-to-list 'eglot-server-programs
             '((runside-log-mode :language-id "log") . ("runside" "serve")))

(defun runside-pick-run ()
  "Pick one of this project's runs, and show its transcript."
  (interactive)
  (let* ((symbols (jsonrpc-request (eglot-current-server) :workspace/symbol '(:query "")))
         (runs (seq-map-indexed
                (lambda (run number)
                  (cons (format "%2d  %s  (%s)" (1+ number)
                                (plist-get run :name) (plist-get run :containerName))
                        (plist-get (plist-get run :location) :uri)))
                symbols))
         (completion-ignore-case t)
         (completion-styles '(substring))
         (uri (cdr (assoc (completing-read "Run: " runs nil t) runs))))
    (view-file (eglot-uri-to-path uri))))

(provide 'runside-eglot)

;;; runside-eglot.el ends here
