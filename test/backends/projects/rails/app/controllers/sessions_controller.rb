class SessionsController < ActionController::API
  include ActionController::RequestForgeryProtection

  def show
    render json: { id: session[:user_id]&.to_s, csrf_token: form_authenticity_token }
  end

  # This stands in for the project's login form.
  def create
    user = User.find_or_create_by!(name: params[:name])
    reset_session
    session[:user_id] = user.id
    render json: { id: user.id.to_s, token: user.token }
  end

  def destroy
    User.find(session[:user_id]).regenerate_token
    reset_session
    render json: {}
  end
end
